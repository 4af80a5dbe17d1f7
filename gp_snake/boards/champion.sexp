; The champion of seed 101, from generation 11: mean score 0.34 on 400 held-out games.
; format: 1
; rules: gomoku
(add (min (mul (sub my-four their-open-four) (add my-two 10)) (min my-open-four their-open-two)) (max my-open-three my-four))
