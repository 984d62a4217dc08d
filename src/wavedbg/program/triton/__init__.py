"""What can be found out about a Triton kernel, whose DWARF has lines and little else."""
