; The champion of seed 3, from generation 7: mean length 9.47 on 200 held-out games.
; format: 1
; rules: standard
(if-6 (if-4 f f) r)
