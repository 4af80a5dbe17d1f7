; The champion of seed 1, from generation 0: mean length 3.00 on 10 held-out games.
; format: 1
; rules: {preset: standard, width: 8, height: 8}
f
