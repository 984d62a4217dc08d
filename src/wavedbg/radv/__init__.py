"""Mesa's RADV and ACO as a compiler: a child process makes one pipeline on the virtual card."""
