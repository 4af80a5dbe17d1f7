; about: This is Twan van Laarhoven's cell tree, written as a program. It follows one-way streets to the food, but first fetches any cell that it would cut off.
; record: Mean length 373.1 of 400; fills the board in 88.77% of games.
(if-detour-left l (if-detour-right r (if-detour-ahead f
  (if-path-left l (if-path-right r (if-path-ahead f
    (if-tree-ahead f (if-tree-left l r))))))))
