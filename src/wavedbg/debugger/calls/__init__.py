"""How a wave came to where it is: from prologues to calls, and from calls to frames."""
