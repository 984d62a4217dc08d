"""File formats: ELF, offload bundles and the host programs that carry them."""
