"""Vulkan programs, which run unchanged on RADV over the virtual card.

A layer in the card's library tells us of the program's objects, and tags its commands.
"""

from wavedbg.hosts.vulkan.serving import serve

__all__ = ["serve"]
