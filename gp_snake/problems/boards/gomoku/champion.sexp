; Evolved: a weighted sum of the patterns.
; From configs/records/gomoku-weights-3.yaml.
; format: 1
; rules: gomoku
(sub (add (add (add (add (add (mul (mul 5 5) my-open-four) (mul (mul 100 100) my-four)) (mul (mul 5 100) my-open-three)) (mul (mul 2 5) my-three)) (mul (mul 2 3) my-open-two)) (mul (mul 0.5 5) my-two)) (add (add (add (add (add (mul (mul 100 100) their-open-four) (mul (mul 3 10) their-four)) (mul (mul 5 5) their-open-three)) (mul (mul 3 3) their-three)) (mul (mul 1 3) their-open-two)) (mul (mul 0.5 0.5) their-two)))
