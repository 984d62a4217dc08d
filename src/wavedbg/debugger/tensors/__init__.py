"""The values of a Triton kernel, which are inferred from the registers that its lines write."""
