"""Derive the opcode tables and their goldens by observing llvm-mc."""
