"""LLVM's assembler and disassembler, as outside answers."""

import functools
import io
import re
import subprocess

from elftools.elf.elffile import ELFFile


def _target(arch, wave_size):
    return [f"--mcpu={arch}", f"--mattr=+real-true16,+wavefrontsize{wave_size}"]


def output(command, source=None):
    return subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout


def _mc(text, arch, wave_size, *options):
    command = ["llvm-mc-22", "--triple=amdgcn-amd-amdhsa", *_target(arch, wave_size), *options]
    done = subprocess.run(command, input=text.encode(), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


@functools.cache
def assemble(text, arch, wave_size=32):
    """The code for a program, which may have labels."""
    elf = _mc(text, arch, wave_size, "--filetype=obj", "-o", "-")
    return ELFFile(io.BytesIO(elf)).get_section_by_name(".text").data()


def assemble_each(lines, arch, wave_size=32):
    """The code for each of many instructions, from one run of the assembler."""
    listing = _mc("\n".join(lines), arch, wave_size, "--show-encoding").decode()
    found = re.findall(r"encoding: \[(.*)\]", listing)
    assert len(found) == len(lines)
    return [bytes(int(byte, 16) for byte in encoding.split(",")) for encoding in found]


def objdump(path, arch, wave_size):
    """The address, bytes and text of each instruction of an ELF file."""
    listing = output(["llvm-objdump-22", "-dz", *_target(arch, wave_size), path])
    for text, address, dwords in re.findall(r"\t(.*?) *// (\w+):((?: [0-9A-F]{8})+)", listing):
        code = b"".join(bytes.fromhex(dword)[::-1] for dword in dwords.split())
        yield int(address, 16), code, text
