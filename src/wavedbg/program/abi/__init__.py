"""The HSA launch ABI: from a kernel and its arguments to registers and memory."""
