; The champion of seed 1, from generation 0: mean length 3.10 on 10 held-out games.
; format: 1
; rules: {preset: standard, width: 6, height: 6, start: random}
f
