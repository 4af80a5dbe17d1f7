; The champion of seed 1, from generation 2: mean score 1.45168 on 150 fixed cases.
; format: 1
; problem: regression (a plug-in)
; rules: {"data": "pendulum.csv", "split": "train"}
(+ amplitude length)
