; The champion of seed 1, from generation 1: mean score 2.18122 on 40 held-out rows.
; format: 1
; problem: regression (a plug-in)
; rules: {"data": "pendulum.csv"}
(sqrt (* (- (sqrt mass) (- mass mass)) (* (sqrt amplitude) (+ length length))))
