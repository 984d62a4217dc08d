"""C expressions, evaluated for all the lanes of a wave at once."""
