; about: Bit a says whether its next turn may be left or right, which keeps it to one-way lanes on which a way out always stays open. Bit b notes that it has run to a corner to line those lanes up, so it fills empty boards with even sides, given twice the cells as its time to starve.
; record: Mean length 484.0 of 484; fills the board in 100% of games.
; From configs/records/best-memory.yaml.
; format: 1
; rules: {preset: standard, width: 22, height: 22, starvation: 968, start: random}
(if-a (if-1 (if-0 (set-b r) r) (if-2 (clear-a f) (if-b (if-6 (clear-a f) r) f))) (if-1 l (if-0 (set-a f) (if-7 l (set-a (if-b f l))))))
