"""The console's commands: text in and text out, over the debugger's typed methods."""
