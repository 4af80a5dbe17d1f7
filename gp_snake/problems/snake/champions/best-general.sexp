; about: Like best-standard, it does every move twice and turns right and left at alternate steps, which keeps it to one-way lanes on which its body cannot shut it in. It finds those lanes by turning at a wall, so from the usual start it fills empty boards whose sides are multiples of 4, given twice the cells as its time to starve.
; record: Mean length 576.0 of 576; fills the board in 100% of games.
; From configs/records/best-general.yaml.
; format: 1
; rules: {preset: standard, width: 24, height: 24, starvation: 1152}
(if-1 (if-2 (proc l l) (proc r r)) (proc (if-2 (proc f f) (if-8 (proc r r) (proc f f))) (if-1 (proc l l) (proc f f))))
