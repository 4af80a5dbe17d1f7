; Evolved: the published language, standard rules.
; From configs/records/best-standard.yaml.
; format: 1
; rules: standard
(if-6 (if-8 r (if-7 (if-2 (if-0 f l) r) (if-1 r f))) (if-2 (if-0 f l) (if-1 (if-0 r l) (proc r (if-2 l (if-1 (if-0 (if-8 r l) l) (proc r (proc (if-4 f l) (if-4 f l)))))))))
