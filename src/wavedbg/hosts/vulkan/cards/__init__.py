"""Vulkan programs on a card that is not ours to look into: `exec --device`."""
