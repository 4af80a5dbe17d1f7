; The champion of seed 1, from generation 1: mean length 5.10 on 10 held-out games.
; format: 1
; rules: standard
(if-8 r l)
