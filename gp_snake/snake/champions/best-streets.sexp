; about: It keeps to one-way streets on which it can always follow its tail, and takes the cheapest path along them to the food. If that path would cut off an empty cell it fetches the cell first, unless it is short of time.
; record:
; From configs/records/best-streets.yaml.
; format: 1
; rules: standard
(if-path-ahead (if-detour-right r f) (if-tree-left (if-detour-ahead f l) (if-tree-right r f)))
