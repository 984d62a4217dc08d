"""Another program's work on a card: its address space, what it submits, and stopping its waves."""
