; about: This is Twan van Laarhoven's cell tree, written as a program. It follows one-way streets to the food, but first fetches any cell that it would cut off.
; record:
(if-detour-left l (if-detour-right r (if-detour-ahead f
  (if-path-left l (if-path-right r (if-path-ahead f
    (if-tree-ahead f (if-tree-left l r))))))))
