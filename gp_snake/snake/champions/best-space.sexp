; The champion of seed 102, from generation 120: mean length 56.58 on 1,000 held-out games.
; format: 1
; rules: {preset: standard, width: 10, height: 10, starvation: 50}
(if-6 (if-tail-ahead (if-7 (if-tail-left l f) f) (if-tail-left l r)) (if-tail-right r (if-tail-ahead (if-8 f (if-tail-left l f)) (if-tail-left l r))))
