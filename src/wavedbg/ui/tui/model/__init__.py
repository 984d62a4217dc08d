"""The session as the screen needs it. Nothing here draws, and nothing elsewhere reads."""
