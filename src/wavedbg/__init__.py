"""Debug AMD GPU machine code as you would a CPU program."""
