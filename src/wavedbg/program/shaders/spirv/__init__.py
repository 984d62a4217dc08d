"""Reading SPIR-V: instructions, constants and types."""
