"""The pytest plugin, which gives a kernel library's tests every target, checks and coverage."""
