; The champion of seed 1, from generation 0: mean length 3.02 on 50 held-out games.
; format: 1
; rules: standard
f
