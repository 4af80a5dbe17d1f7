; about: It circles the board anticlockwise in a tight square wave, which packs a long body into a short loop. It cuts across towards the food, and steers by the skewed sensors of the 2014 rules as by a compass.
; record: Mean length 104.3 of 400.
; From configs/records/best-original.yaml.
; format: 1
; rules: original
(if-6 (if-8 (proc r (if-5 r (if-0 l f))) (if-1 f (if-7 (proc r (if-0 l f)) r))) (if-1 (proc l (if-5 f (if-2 (if-0 (if-1 (proc l (if-2 (proc (proc (proc f f) (proc f f)) (proc (proc (proc f f) (proc f f)) f)) r)) (proc l r)) (proc (proc f f) (if-5 r (proc (proc (proc l r) (proc r l)) (proc (proc (proc l r) (proc r l)) (proc (proc l r) (proc r (proc l (if-0 (proc l f) f))))))))) r))) (proc r l)))
