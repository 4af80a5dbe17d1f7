; about: It makes every move twice, and takes turns between where it may turn left and where it may turn right. That keeps it to one-way lanes, on which a way out always stays open, so on its own board it never crashes and ends by starving.
; record: Mean length 218.0 of 400.
; From configs/records/strides-5.yaml.
; format: 1
; rules: standard
(proc (if-2 (proc f f) (if-1 (proc r r) (if-8 (proc r r) (if-0 (proc f f) (if-3 (proc f f) (proc r r)))))) (if-6 (if-1 (proc l l) (proc f f)) (if-0 (proc f f) (proc l l))))
