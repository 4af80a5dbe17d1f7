; about: It follows a fixed round trip through every cell, on which its body is always behind it. It takes shortcuts towards the food, mostly while it is short.
; record: Mean length 400.0 of 400; fills the board in 100% of games.
; From configs/records/best-planner.yaml.
; format: 1
; rules: standard
(if cycle-left (if shortcut-ahead (if cycle-right (if cycle-starves f (if (not long) l r)) (if (or long shortcut-right) (if cycle-starves f l) f)) l) (if cycle-right (if (not shortcut-ahead) r (if long r f)) (if shortcut-left (if long f l) f)))
