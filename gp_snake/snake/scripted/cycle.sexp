; about: It follows a fixed round trip through every cell. It takes shortcuts while it is short, or when it would otherwise starve.
; record:
(if (or (not long) cycle-starves)
  (if shortcut-left l (if shortcut-right r (if shortcut-ahead f
    (if cycle-left l (if cycle-right r f)))))
  (if cycle-left l (if cycle-right r f)))
