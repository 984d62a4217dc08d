"""Heat maps of buffers, matrices and lanes, as PNG files."""
