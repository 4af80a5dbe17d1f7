; The champion of seed 2, from generation 997: mean length 108.07 on 10,000 held-out games.
; format: 1
; rules: standard
(if-6 (if-8 r (if-7 (if-2 (if-0 f l) r) (if-1 r f))) (if-2 (if-0 f l) (if-1 (if-0 r l) (proc r (if-2 l (if-1 (if-0 (if-8 r l) l) (proc r (proc (if-4 f l) (if-4 f l)))))))))
