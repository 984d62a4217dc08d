"""Where the compiler puts `__shared__` and `local` variables, which DWARF does not say.

One pass packs them into nameless structs. A build keeps the IR that went into that pass. Here each
variable gets a type of its own, of the same size and alignment, and the pass is run again: the
structs then name their members. The code that was built is never touched.
"""

import functools
import re
import zlib
from typing import NamedTuple

import msgpack

from wavedbg import cache
from wavedbg.errors import InputError
from wavedbg.program import datatypes, names
from wavedbg.program.abi.layout import align
from wavedbg.program.datatypes import DataType, Member, Struct
from wavedbg.program.toolchain import zig

_PASS = "amdgpu-lower-module-lds"
DUMP_FLAGS = ("-mllvm", f"-print-before={_PASS}")
DUMP_HEADING = "*** IR Dump"

_SHELF = "lds"
_NAME = r'(?:[-\w$.]+|"[^"]*")'
_STATIC = re.compile(
    rf"^(@{_NAME} = [\w ]*addrspace\(3\) global )(.+) (undef|poison)\b(.*)$", re.MULTILINE
)
_DYNAMIC = re.compile(rf"^@({_NAME}) = external [\w ]*addrspace\(3\) global \[0 x (.+)\]", re.M)
_PACKED = re.compile(
    rf'^@"?llvm\.amdgcn\.(?:module|kernel\.(\S+))\.lds"? = .* global (%{_NAME}) .*'
    r"!absolute_symbol (![0-9]+)",
    re.MULTILINE,
)
_WRAPPER = "%wavedbg."
_NUMBERS: dict[str, DataType] = {
    **{f"i{8 * size}": number for size, number in datatypes.SIGNED.items()},
    **{number.name: number for number in datatypes.FLOATS.values()},
    "bfloat": datatypes.BFLOAT16,
    "ptr": datatypes.pointer_to(datatypes.VOID),
}


class StaticLds(NamedTuple):
    """A variable, or one of the parts that the optimiser split it into."""

    function: str  # the symbol of the one that declares it, or empty
    name: str
    line: int
    part: int  # parts are numbered in order, but those never used are left out
    size: int
    address: int


class DynamicLds(NamedTuple):
    """An `extern __shared__` array. All begin where a kernel's static LDS ends."""

    name: str
    element: DataType | None  # as far as the IR knows: it has no signs, and no members' names


def worth_keeping(dump: str) -> bytes:
    """The IR in a compiler's messages, compressed, or nothing if it has no LDS variables."""
    module = dump.partition(DUMP_HEADING)[2].partition("\n")[2]
    return zlib.compress(module.encode(), 1) if "addrspace(3) global" in module else b""


@functools.lru_cache(maxsize=16)
def static_lds(kept: bytes, kernel: str) -> list[StaticLds] | None:
    """For the kernel with this linkage name. None if the compiler cannot tell."""
    if not kept:
        return None
    key = cache.digest(*StaticLds._fields, kept, kernel)
    if (entry := cache.read(_SHELF, key)) is None:
        try:
            entry = msgpack.packb(_static(zlib.decompress(kept).decode(), kernel))
        except (InputError, RuntimeError):  # the latter is llvmlite's, for types it cannot parse
            return None
        cache.write(_SHELF, key, entry)
    return [StaticLds(*row) for row in msgpack.unpackb(entry)]


@functools.lru_cache(maxsize=16)
def dynamic_lds(kept: bytes) -> list[DynamicLds]:
    module = zlib.decompress(kept).decode() if kept else ""
    return [
        DynamicLds(names.demangle(symbol.strip('"')), _element(element, module))
        for symbol, element in _DYNAMIC.findall(module)
    ]


def _element(spelling: str, module: str) -> DataType | None:
    """A number, or a struct of numbers."""
    body = re.search(rf"(?m)^{re.escape(spelling)} = type {{ (.*) }}$", module)
    if body is None:
        return _NUMBERS.get(spelling)
    members, end = [], 0
    for index, part in enumerate(body[1].split(", ")):
        if (kind := _NUMBERS.get(part)) is None:
            return None
        members.append(Member(f"_{index}", align(end, kind.size), kind))
        end = members[-1].offset + kind.size
    name, widest = spelling.strip('%"').partition(".")[2], max(m.type.size for m in members)
    return Struct(name, align(end, widest), tuple(members), f"struct {name}")


def _static(module: str, kernel: str) -> list[StaticLds]:
    variables = list(_STATIC.finditer(module))
    if not variables:
        return []
    nodes = _metadata(module)
    described = [node for node in nodes.values() if "!DIGlobalVariable(" in node]
    found = []
    for number, address, size in _placed(_lowered(module, variables), kernel):
        symbol, attributes = variables[number][1].split(" = ")[0], variables[number][4]
        if attachment := re.search(r"!dbg (![0-9]+)", attributes):
            part, owners = 0, [nodes[_field(nodes[attachment[1]], "var")]]
        else:  # the optimiser names the parts of a variable by number, and drops its description
            whole, _, digits = symbol.strip('@"').rpartition(".")
            part = int(digits) if digits.isdigit() else 0
            owners = [node for node in described if _has_symbol(node, whole, nodes)]
        for node in owners[:1]:
            name, line = _field(node, "name"), int(_field(node, "line") or 0)
            found.append(StaticLds(_function(node, nodes), name, line, part, size, address))
    return found


def _has_symbol(variable: str, symbol: str, nodes: dict[str, str]) -> bool:
    name, function = _field(variable, "name"), _function(variable, nodes)
    if not function:
        return symbol == (_field(variable, "linkageName") or name)
    inner = (
        function.removeprefix("_Z") if function.startswith("_Z") else f"{len(function)}{function}"
    )
    return symbol in (f"{function}.{name}", f"_ZZ{inner}E{len(name)}{name}")


def _lowered(module: str, variables: list[re.Match[str]]) -> str:
    numbers = {variable.start(): number for number, variable in enumerate(variables)}
    wrapped = _STATIC.sub(lambda m: f"{m[1]}{_WRAPPER}{numbers[m.start()]} {m[3]}{m[4]}", module)
    wrappers = "".join(f"{_WRAPPER}{n} = type {{ {m[2]} }}\n" for n, m in enumerate(variables))
    head, at, rest = wrapped.partition("\n@")
    flags = ["-x", "ir", "--target=amdgcn-amd-amdhsa", "-nogpulib", "-S", "-w", "-o", "-", "-"]
    flags += ["-Xclang", "-disable-llvm-passes", "-mllvm", f"-stop-after={_PASS}"]
    output = zig.run("clang", flags, f"{head}\n{wrappers}{at}{rest}".encode())
    return re.sub(r"(?m)^  ", "", output)  # the module comes indented, inside YAML


def _placed(lowered: str, kernel: str) -> list[tuple[int, int, int]]:
    """The number, address and size of each variable that a kernel has."""
    import llvmlite.binding as llvm

    stated = re.search(r'^target datalayout = "(.*)"', lowered, re.MULTILINE)
    if stated is None:
        raise InputError("the compiler did not say how it lays out LDS")
    sizes, nodes = llvm.create_target_data(stated[1]), _metadata(lowered)
    types = "\n".join(re.findall(r"(?m)^%.* = type .*", lowered))
    placed = []
    for owner, struct, bounds in _PACKED.findall(lowered):
        if owner == kernel or (not owner and _uses_common_struct(lowered, kernel)):
            base = int(re.findall(r"i32 ([0-9]+)", nodes[bounds])[0])
            module = llvm.parse_assembly(
                f"{types}\n@s = external global {struct}", llvm.create_context()
            )
            kind = module.get_global_variable("s").global_value_type
            for position, member in enumerate(kind.elements):
                if (name := f"%{member.name}").startswith(_WRAPPER):
                    address = base + sizes.get_element_offset(kind, position)
                    placed.append(
                        (int(name.removeprefix(_WRAPPER)), address, sizes.get_abi_size(member))
                    )
    return placed


def _uses_common_struct(lowered: str, kernel: str) -> bool:
    body = re.search(rf'(?ms)^define [^\n]*@"?{re.escape(kernel)}"?\(.*?^}}', lowered)
    return body is not None and "@llvm.amdgcn.module.lds" in body[0]


def _metadata(module: str) -> dict[str, str]:
    return dict(re.findall(r"(?m)^(![0-9]+) = (.*)", module))


def _field(node: str, name: str) -> str:
    found = re.search(rf'\b{name}: (?:"([^"]*)"|([^,)]+))', node)
    if found is None:
        return ""
    escaped = (found[1] or found[2] or "").encode()
    return re.sub(rb"\\([0-9A-F]{2})", lambda m: bytes([int(m[1], 16)]), escaped).decode()


def _function(node: str, nodes: dict[str, str]) -> str:
    while node and "DISubprogram(" not in node:
        node = nodes.get(_field(node, "scope"), "")
    symbol = _field(node, "linkageName") or _field(node, "name")
    return symbol.removeprefix(names.OPENCL_BODY_PREFIX)
