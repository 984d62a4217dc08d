"""Reading variables, and the scopes that hold them, from DWARF."""

import re
from typing import Any

from elftools.dwarf.dwarf_expr import DWARFExprParser

from wavedbg.program import names
from wavedbg.program.containers.elf import Elf
from wavedbg.program.debuginfo.dwarf.entries import (
    Die,
    Unit,
    address_ranges,
    inherited,
    is_optimised,
    open_dwarf,
    origins,
    spans,
    symbol_of,
    text,
    value,
)
from wavedbg.program.debuginfo.dwarf.types import RECORDS, TypeReader
from wavedbg.program.debuginfo.variables import (
    Block,
    Declarations,
    Namespace,
    Operation,
    Recipe,
    Role,
    Variable,
)

_ROLES = {"DW_TAG_formal_parameter": Role.PARAMETER, "DW_TAG_variable": Role.LOCAL}
_TYPES = {"DW_TAG_typedef", "DW_TAG_enumeration_type", "DW_TAG_template_type_param", *RECORDS}
_NUMBERED = re.compile(r"(lit|reg|breg)([0-9]+)")
_SIGNED_ENCODINGS = (0x05, 0x06)


def read_declarations(file: Elf) -> Declarations:
    found, types = Declarations(), TypeReader()
    for unit in open_dwarf(file).iter_CUs():
        _Reader(unit, found, types).namespace(unit.get_top_DIE(), found.globals, "")
    return found


class _Reader:
    def __init__(self, unit: Unit, found: Declarations, types: TypeReader) -> None:
        self._unit, self._found, self._types = unit, found, types
        self._expressions = DWARFExprParser(unit.structs)

    def namespace(self, parent: Die, home: Namespace, prefix: str, function: str = "") -> None:
        """Everything under an entry that does not come and go with a call."""
        for die in parent.iter_children():
            name = text(inherited(die, "name", b""))
            inner = f"{prefix}{name}::" if name else prefix
            if die.tag in _TYPES and name and not value(die, "declaration"):
                is_argument = die.tag == "DW_TAG_template_type_param"
                read = self._types.type_of if is_argument else self._types.read
                home.types.setdefault(prefix + name, read(die))
            if die.tag == "DW_TAG_subprogram" and not value(die, "declaration"):
                self._function(die)
            elif die.tag == "DW_TAG_enumeration_type":
                home.variables += self._enumerators(die, inner)
            elif die.tag == "DW_TAG_template_value_param" and name:
                home.variables.append(self._variable(die, Role.CONSTANT, prefix))
            elif name and self._is_static(die, function):
                home.variables.append(self._variable(die, Role.STATIC, prefix, function))
            elif parent.tag == "DW_TAG_subprogram" and _is_unplaced(die):
                home.unplaced.append(self._variable(die, Role.LOCAL, prefix, function))
            elif die.tag in ("DW_TAG_namespace", "DW_TAG_lexical_block", *RECORDS):
                self.namespace(die, home, inner, function)

    def _function(self, die: Die) -> None:
        symbol = _symbol(die)
        self.namespace(die, self._found.statics.setdefault(symbol, Namespace()), "", symbol)
        if ranges := address_ranges(die):
            line, base = inherited(die, "decl_line", 0), self._recipe(value(die, "frame_base", []))
            block = Block(ranges, symbol, line, base, is_optimised(die), self._types.type_of(die))
            self._found.functions.append(self._fill(block, die, symbol))

    def _fill(self, block: Block, parent: Die, function: str) -> Block:
        for die in _children(parent):
            if die.tag in _ROLES and inherited(die, "name") and not self._is_static(die, function):
                block.variables.append(self._variable(die, _ROLES[die.tag]))
            elif die.tag == "DW_TAG_lexical_block" and (ranges := address_ranges(die)):
                block.children.append(self._fill(Block(ranges), die, function))
            elif die.tag == "DW_TAG_inlined_subroutine" and (ranges := address_ranges(die)):
                is_body = symbol_of(die) == names.OPENCL_BODY_PREFIX + function
                copy = Block(
                    ranges, None if is_body else _symbol(die), inherited(die, "decl_line", 0)
                )
                block.children.append(self._fill(copy, die, _symbol(die)))
        return block

    def _is_static(self, die: Die, function: str) -> bool:
        if die.tag == "DW_TAG_member":
            return bool(value(die, "declaration"))
        if die.tag != "DW_TAG_variable":
            return False
        location = value(die, "location")
        first = self._recipe(location)[:1] if isinstance(location, list) else ()
        return not function or any(step.name == "addr" for step in first)

    def _enumerators(self, die: Die, prefix: str) -> list[Variable]:
        kind = self._types.read(die)
        return [
            Variable(
                prefix + text(value(child, "name")), kind, Role.CONSTANT, recipe=_constant(child)
            )
            for child in die.iter_children()
        ]

    def _variable(self, die: Die, role: Role, prefix: str = "", function: str = "") -> Variable:
        if "DW_AT_specification" in die.attributes:  # a static member, defined outside its class
            prefix = _qualifier(die.get_DIE_from_attribute("DW_AT_specification"))
        name, line = prefix + text(inherited(die, "name")), inherited(die, "decl_line", 0)
        return Variable(name, self._types.type_of(die), role, line, function, *self._locations(die))

    def _locations(self, die: Die) -> tuple[Recipe, tuple[tuple[range, Recipe], ...]]:
        location = value(die, "location")
        if location is None:
            return _constant(die), ()
        if isinstance(location, list):
            return self._recipe(location), ()
        listed = self._unit.dwarfinfo.location_lists().get_location_list_at_offset(location, die)
        return (), tuple(
            (at, self._recipe(item.loc_expr)) for at, item in spans(self._unit, listed)
        )

    def _recipe(self, encoded: list[int]) -> Recipe:
        try:
            steps = self._expressions.parse_expr(encoded)
        except KeyError as error:  # one vendor's operation should not cost all other variables
            return (Operation(f"{error.args[0]:#x}"),)
        return tuple(self._operation(s.op_name.removeprefix("DW_OP_"), s.args) for s in steps)

    def _operation(self, name: str, operands: list[Any]) -> Operation:
        if numbered := _NUMBERED.fullmatch(name):
            general = "const" if numbered[1] == "lit" else f"{numbered[1]}x"
            return Operation(general, (int(numbered[2]), *operands))
        if re.fullmatch(r"const[1248]?[su]", name):
            return Operation("const", tuple(operands))
        if name == "addrx":
            return Operation("addr", (self._unit.dwarfinfo.get_addr(self._unit, operands[0]),))
        if name == "implicit_value":
            return Operation(name, tuple(operands[0]))
        if name == "convert":
            return Operation(name, self._base_type(operands[0]))
        return Operation(name, tuple(item for item in operands if isinstance(item, int)))

    def _base_type(self, offset: int) -> tuple[int, int]:
        if not offset:
            return 64, False
        die = self._unit.get_DIE_from_refaddr(self._unit.cu_offset + offset)
        # Only the name, such as DW_ATE_unsigned_1, tells a width that is not whole bytes.
        named = re.fullmatch(rb"DW_ATE_\w+_([0-9]+)", value(die, "name", b""))
        bits = int(named[1]) if named else 8 * value(die, "byte_size")
        return bits, value(die, "encoding") in _SIGNED_ENCODINGS


def _symbol(die: Die) -> str:
    return symbol_of(die).removeprefix(names.OPENCL_BODY_PREFIX)


def _is_unplaced(die: Die) -> bool:
    has_value = die.attributes.keys() & {"DW_AT_location", "DW_AT_const_value"}
    return die.tag == "DW_TAG_variable" and bool(value(die, "name")) and not has_value


def _children(parent: Die) -> list[Die]:
    """With the variables that only the abstract function lists, as they were optimised out."""
    own = list(parent.iter_children())
    if "DW_AT_abstract_origin" not in parent.attributes:
        return own
    abstract = parent.get_DIE_from_attribute("DW_AT_abstract_origin")
    present = {origin.offset for die in own for origin in origins(die)}
    absent = [d for d in abstract.iter_children() if d.tag in _ROLES and d.offset not in present]
    return sorted(own + absent, key=lambda die: list(origins(die))[-1].offset)


def _qualifier(die: Die) -> str:
    parent = die.get_parent()
    if parent is None or parent.tag not in ("DW_TAG_namespace", *RECORDS):
        return ""
    name = text(value(parent, "name", b""))
    return _qualifier(parent) + (f"{name}::" if name else "")


def _constant(die: Die) -> Recipe:
    constant = inherited(die, "const_value")
    if isinstance(constant, int):
        return Operation("const", (constant,)), Operation("stack_value")
    return () if constant is None else (Operation("implicit_value", tuple(constant)),)
