; Scripted: van Laarhoven's cell tree. It goes for the food, but first for what that would cut off.
(if-detour-left l (if-detour-right r (if-detour-ahead f
  (if-path-left l (if-path-right r (if-path-ahead f
    (if-tree-ahead f (if-tree-left l r))))))))
