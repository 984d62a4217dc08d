"""Native code that all instructions share, and the structures that it shares with Python."""
