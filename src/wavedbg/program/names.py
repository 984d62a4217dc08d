"""C++ names: demangling, and matching what a user types."""

import functools
import re

# clang 22 moves an OpenCL kernel's body into a function with this prefix.
OPENCL_BODY_PREFIX = "__clang_ocl_kern_imp_"

_ANONYMOUS = "(anonymous namespace)::"
_LONGEST_MANGLED = 8192  # the demangler recurses on the native stack
_SPELLINGS = {"__half": "half", "unsigned int": "unsigned"}


@functools.lru_cache(maxsize=4096)
def demangle(symbol: str) -> str:
    """The full signature, or the symbol itself if it is not a C++ name."""
    if not symbol.startswith("_Z") or len(symbol) > _LONGEST_MANGLED:
        return symbol.removeprefix(OPENCL_BODY_PREFIX)
    import pycxxfilt

    try:
        return pycxxfilt.demangle(symbol) or symbol
    except ValueError:
        return symbol


@functools.lru_cache(maxsize=4096)
def qualified_name(signature: str) -> str:
    """`ns::rms<float, 256>` from `void ns::rms<float, 256>(float*)`."""
    signature = signature.replace(_ANONYMOUS, "")
    outline = _blank_brackets(signature)
    end = outline.rfind("(")
    if end <= 0 or "::" in outline[end:]:  # a variable, perhaps one inside a function
        return signature
    operator = outline.find("operator")
    return signature[outline.rfind(" ", 0, operator if operator >= 0 else end) + 1 : end]


def parameter_types(signature: str) -> list[str] | None:
    """The types in a signature's parentheses, if it has any."""
    start = _blank_brackets(signature).rfind("(")
    if start <= 0 or not signature.endswith(")"):
        return None
    inside = signature[start + 1 : -1]
    commas = [match.start() for match in re.finditer(",", _blank_brackets(inside))]
    bounds = zip([-1, *commas], [*commas, len(inside)], strict=True)
    return [inside[left + 1 : right].strip() for left, right in bounds] if inside else []


def matches(wanted: str, signature: str) -> bool:
    """Whether a name fits, perhaps without its namespaces, template arguments or parameters."""
    name = qualified_name(signature)
    outline = _blank_brackets(name)
    forms = [signature, name + signature.rpartition(name)[2] if name else "", name]
    if outline.endswith(">"):
        forms.append(name[: outline.rfind("<")])
    wanted = _canonical(wanted)
    return any(form == wanted or form.endswith(f"::{wanted}") for form in map(_canonical, forms))


def _canonical(name: str) -> str:
    name = re.sub(r"\b(\d+)[uUlL]+\b", r"\1", name)
    for spelling, usual in _SPELLINGS.items():
        name = re.sub(rf"\b{spelling}\b", usual, name)
    return "".join(name.split())


def _blank_brackets(text: str) -> str:
    """Hide what is inside brackets, keeping every position."""
    depth = 0
    outline = []
    for character in text:
        if character in ")>" and depth:
            depth -= 1
        outline.append("_" if depth else character)
        if character in "(<":
            depth += 1
    return "".join(outline)
