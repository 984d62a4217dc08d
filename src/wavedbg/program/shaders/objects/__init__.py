"""From the driver's machine code to an ordinary code object with DWARF."""
