"""The typed methods of a session, one class for each topic. `Debugger` joins them."""
