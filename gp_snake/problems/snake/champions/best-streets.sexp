; about: It keeps to one-way streets on which it can always follow its tail, and takes the cheapest path along them to the food. If that path would cut off an empty cell it fetches the cell first, unless it is short of time, and while the food is shut in it waits behind its tail.
; record: Mean length 399.1 of 400; fills the board in 99.52% of games.
; From configs/records/best-timed-streets.yaml.
; format: 1
; rules: standard
(if-path-left (if-detour-ahead (if-late l f) l) (if-path-ahead (if-detour-right (if-late f r) f) (if-tree-left l (if-chase-ahead f r))))
