"""Moving the waves in either direction, and saying why they stopped."""
