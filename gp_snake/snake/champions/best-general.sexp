; about: Its config makes it do every move twice, and it has evolved to alternate between a step that may turn right and one that may turn left, which keeps it to one-way lanes. A wall or its own body puts it back in step with those lanes, so it fills any board whose sides are multiples of 4, if it may go hungry.
; record:
; From configs/records/best-general.yaml.
; format: 1
; rules: {preset: standard, width: 24, height: 24, starvation: 1152}
(if-1 (if-2 (proc l l) (proc r r)) (proc (if-2 (proc f f) (if-8 (proc r r) (proc f f))) (if-1 (proc l l) (proc f f))))
