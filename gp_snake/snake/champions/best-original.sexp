; Evolved: the published language, original rules.
; From configs/records/best-original.yaml.
; format: 1
; rules: original
(if-1 (if-6 f (if-2 (if-4 r (proc r (proc f f))) (if-4 f r))) (if-2 (proc r (proc l (proc l (if-2 (proc (proc (if-1 f (proc r (proc l (proc l (if-2 (proc (proc (if-1 f (proc f r)) (if-5 r (proc l f))) (if-7 r (proc f f))) r))))) (if-5 r (proc l f))) (if-5 r (proc (if-7 r f) f))) r)))) r))
