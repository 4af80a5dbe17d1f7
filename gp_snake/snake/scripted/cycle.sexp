; Scripted: a Hamiltonian cycle, with shortcuts while short or when it would starve.
(if (or (not long) cycle-starves)
  (if shortcut-left l (if shortcut-right r (if shortcut-ahead f
    (if cycle-left l (if cycle-right r f)))))
  (if cycle-left l (if cycle-right r f)))
