; Evolved: the published language, standard rules.
; From configs/records/best-standard.yaml.
; format: 1
; rules: standard
(if-2 (if-6 f (proc l (proc (proc f (if-1 r (proc (proc (proc (proc (proc f f) f) (proc f f)) (if-1 (if-3 f (proc l r)) f)) f))) (if-2 f r)))) (if-1 l (if-6 f (if-7 (proc r (proc (if-1 f (proc (proc (proc (proc (proc f f) f) (proc f f)) (if-1 (if-3 f (proc l r)) f)) (if-3 r (if-1 (proc l l) (proc f (if-3 f l)))))) (if-1 l r))) f))))
