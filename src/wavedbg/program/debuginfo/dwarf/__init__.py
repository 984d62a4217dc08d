"""Reading DWARF through pyelftools. Anything here may raise anything if the file is damaged."""
