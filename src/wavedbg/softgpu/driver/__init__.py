"""Python's side of a dispatch: its layout, its code as waves reach it, and its threads."""
