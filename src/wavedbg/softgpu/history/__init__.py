"""The deterministic run: checkpoints, replay, and run control in both directions."""
