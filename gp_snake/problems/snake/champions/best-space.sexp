; about: It heads for the food, but only by moves that keep a way open to its own tail, so it is not shut in. It ends by chasing that tail until it starves.
; record: Mean length 200.1 of 400.
; From configs/records/best-space.yaml.
; format: 1
; rules: standard
(if-6 (if-tail-ahead (if-7 (if-tail-left l f) f) (if-tail-left l r)) (if-tail-right r (if-tail-ahead (if-8 f (if-tail-left l f)) (if-tail-left l r))))
