; about: Its config makes it do every move twice, and it has evolved to turn right only at every other step and left only at the steps between, which keeps it to one-way lanes. Where two lanes meet, two lead on, and its body can have entered only one of them by the other lane, so on its own board it does not crash and ends by starving.
; record: Mean length 218.0 of 400.
; From configs/records/strides-5.yaml.
; format: 1
; rules: standard
(proc (if-2 (proc f f) (if-1 (proc r r) (if-8 (proc r r) (if-0 (proc f f) (if-3 (proc f f) (proc r r)))))) (if-6 (if-1 (proc l l) (proc f f)) (if-0 (proc f f) (proc l l))))
