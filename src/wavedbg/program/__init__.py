"""From a file to kernels: compilers, containers, the launch ABI and debug information."""
