"""LLVM's assembler and disassembler, as outside answers."""

import re
import subprocess


def _target(arch, wave_size):
    return [f"--mcpu={arch}", f"--mattr=+real-true16,+wavefrontsize{wave_size}"]


def output(command, source=None):
    return subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout


def assemble(text, arch, wave_size=32):
    command = ["llvm-mc-22", "--triple=amdgcn-amd-amdhsa", "--show-encoding"]
    encodings = re.findall(r"encoding: \[(.*)\]", output(command + _target(arch, wave_size), text))
    return bytes(int(byte, 16) for encoding in encodings for byte in encoding.split(","))


def objdump(path, arch, wave_size):
    """The address, bytes and text of each instruction of an ELF file."""
    listing = output(["llvm-objdump-22", "-dz", *_target(arch, wave_size), path])
    for text, address, dwords in re.findall(r"\t(.*?) *// (\w+):((?: [0-9A-F]{8})+)", listing):
        code = b"".join(bytes.fromhex(dword)[::-1] for dword in dwords.split())
        yield int(address, 16), code, text
