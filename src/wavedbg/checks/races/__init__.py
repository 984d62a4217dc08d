"""What `race` is made of: stamps of accesses, the order between them, and their shadow."""
