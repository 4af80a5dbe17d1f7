; The champion of seed 101, from generation 129: mean length 58.64 on 1,000 held-out games.
; format: 1
; rules: {preset: standard, width: 10, height: 10, starvation: 50}
(if-tail-left (if-tail-ahead (if-tail-right (if-room-left (if-8 r (if-6 f l)) r) (if-6 f l)) l) (if-tail-ahead (if-8 (if-6 (if-2 f r) (if-2 f (if-room-right r f))) f) r))
