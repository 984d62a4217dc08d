"""Run control, breakpoints and expressions, written once above the target protocol."""
