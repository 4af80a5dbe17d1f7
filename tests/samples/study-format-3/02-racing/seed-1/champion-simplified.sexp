; The champion of seed 1, from generation 2: mean score 1.29856 on 40 held-out rows.
; format: 1
; problem: regression (a plug-in)
; rules: {"data": "pendulum.csv"}
(+ (sqrt (+ (sqrt mass) (sqrt length))) (sqrt length))
