; about: It heads for the food by any move that keeps a way open to its tail. It ends by chasing that tail until it starves.
; record: Mean length 189.6 of 400.
(if (and food-ahead tail-ahead) f
  (if (and food-left tail-left) l
    (if (and food-right tail-right) r
      (if tail-ahead f (if tail-left l r)))))
