"""What the meanings of instructions are written in: the wave, its operands, floats and memory."""
