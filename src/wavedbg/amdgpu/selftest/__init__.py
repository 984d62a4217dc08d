"""Trying each mechanism of the back end on a card, and each question that no source settles."""
