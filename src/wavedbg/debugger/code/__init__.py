"""The code of a launch by address: its instructions, source lines and functions."""
