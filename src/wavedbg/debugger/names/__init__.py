"""What the names in an expression mean: variables, arguments, built-in ids and LDS."""
