"""The parts of the screen, each of which draws one part of a snapshot."""
