; The champion of seed 1, from generation 1: mean length 5.30 on 10 held-out games.
; format: 1
; rules: {preset: standard, width: 8, height: 8}
(if-7 l (if-8 r l))
