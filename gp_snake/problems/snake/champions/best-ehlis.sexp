; about: It never looks for food, but sweeps up and down the columns and returns along the bottom row. That round trip passes every cell, so it finds each food and never meets its own body.
; record: Mean length 220.0 of 220; fills the board in 100% of games.
; From configs/records/best-ehlis.yaml.
; format: 1
; rules: ehlis
(if-1 (if-0 r l) (if-2 (if-heading-west l (if-danger-two-ahead f (proc f f))) (if-heading-west r (if-danger-two-ahead r (proc f f)))))
