"""Programs that regenerate checked-in files."""
