; about: Its config makes it do every move twice, and it has evolved to alternate between a step that may turn right and one that may turn left, which keeps it to one-way lanes. Two ways always lead on and its body can block only one, so it does not crash, and ends by starving.
; record:
; From configs/records/strides-5.yaml.
; format: 1
; rules: standard
(proc (if-2 (proc f f) (if-1 (proc r r) (if-8 (proc r r) (if-0 (proc f f) (if-3 (proc f f) (proc r r)))))) (if-6 (if-1 (proc l l) (proc f f)) (if-0 (proc f f) (proc l l))))
