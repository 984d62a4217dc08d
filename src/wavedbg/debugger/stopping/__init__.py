"""Where the user asks a launch to stop: breakpoints and watchpoints, together called triggers."""
