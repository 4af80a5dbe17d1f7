; The champion of seed 1, from generation 0: mean score 0.25 on 20 held-out games.
; format: 1
; rules: gomoku:size=9
(sub my-open-three their-open-four)
