; Evolved: with the route sensors, it fills the standard board.
; From configs/records/best-planner.yaml.
; format: 1
; rules: standard
(if cycle-left (if shortcut-ahead (if hungry l (if (or long cycle-starves) l f)) l) (if cycle-right (if shortcut-left (if long (if cycle-starves l r) l) (if (not shortcut-ahead) r (if long r f))) (if (and cycle-starves shortcut-right) r f)))
