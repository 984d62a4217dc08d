"""The trap handler, and the memory through which it talks to the host."""
