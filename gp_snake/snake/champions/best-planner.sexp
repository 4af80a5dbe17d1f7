; The champion of seed 101, from generation 122: mean length 399.12 on 1,000 held-out games.
; format: 1
; rules: standard
(if cycle-left (if shortcut-ahead (if hungry l (if (or long cycle-starves) l f)) l) (if cycle-right (if shortcut-left (if long (if cycle-starves l r) l) (if (not shortcut-ahead) r (if long r f))) (if (and cycle-starves shortcut-right) r f)))
