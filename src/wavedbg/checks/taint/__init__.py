"""Following undefined bits from where they arise to where they matter, for two of the checks."""
