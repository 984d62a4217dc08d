"""Showing and changing the values that expressions have."""
