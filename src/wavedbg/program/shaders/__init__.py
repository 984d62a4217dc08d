"""Vulkan compute shaders: from GLSL, HLSL or SPIR-V, through the driver, to ordinary kernels.

A file goes through `building.ShaderProgram`. A program that has made its own pipeline uses:

    shader = Shader(spirv, "main", constants)
    kernel = make_kernel(shader, dispatch, memory, instrumented=False)
    launch = describe_launch(kernel, dispatch, mappings, bound, push_constants)
"""

from wavedbg.program.shaders.kernel import ShaderKernel
from wavedbg.program.shaders.launching import describe_launch
from wavedbg.program.shaders.objects.packaging import make_kernel
from wavedbg.program.shaders.shader import Shader

__all__ = ["Shader", "ShaderKernel", "describe_launch", "make_kernel"]
