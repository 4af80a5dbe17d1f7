; Scripted: towards the food, by any move that keeps the tail in reach.
(if (and food-ahead tail-ahead) f
  (if (and food-left tail-left) l
    (if (and food-right tail-right) r
      (if tail-ahead f (if tail-left l r)))))
