"""Following a value backwards through a recorded run.

From the bottom up: `past` finds the instruction that last wrote a place, `arithmetic`, `lanes`,
`memory` and `matrices` say what it made the value from, `tracer` passes over mere copies, `terms`
folds instructions into source lines, and `chain` picks the operand to follow from each line.
"""
