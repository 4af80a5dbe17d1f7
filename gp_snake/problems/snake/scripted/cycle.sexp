; about: It follows a fixed round trip through every cell. It takes shortcuts while it is short, or when it would otherwise starve.
; record: Mean length 396.4 of 400; fills the board in 98.31% of games.
(if (or (not long) cycle-starves)
  (if shortcut-left l (if shortcut-right r (if shortcut-ahead f
    (if cycle-left l (if cycle-right r f)))))
  (if cycle-left l (if cycle-right r f)))
