; Evolved: with one-way streets and a look ahead, it fills the standard board without a fixed cycle.
; From configs/records/best-streets.yaml.
; format: 1
; rules: standard
(if-path-ahead (if-detour-right r f) (if-tree-left (if-detour-ahead f l) (if-tree-right r f)))
