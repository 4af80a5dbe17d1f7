; about: It heads for the food by any move that is not fatal at once. It sees one cell ahead, and so soon shuts itself in.
; record: Mean length 29.5 of 400.
(if (and food-ahead (not danger-ahead)) f
  (if (and food-left (not danger-left)) l
    (if (and food-right (not danger-right)) r
      (if danger-left (if danger-right f r) l))))
