; Evolved: Ehlis's sensors and board, which it fills.
; From configs/records/best-ehlis.yaml.
; format: 1
; rules: ehlis
(if-1 (if-0 r l) (if-2 (if-heading-west l (if-danger-two-ahead f (proc f f))) (if-heading-west r (if-danger-two-ahead r (proc f f)))))
