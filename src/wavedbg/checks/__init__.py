"""The checks: one file each, most of them observers of the events that a target offers."""
