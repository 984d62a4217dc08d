"""What the user calls a place, and what the launch put there."""

import functools
from collections.abc import Iterable

from wavedbg.debugger.calls.stack import backtrace
from wavedbg.debugger.names import arguments, places
from wavedbg.debugger.names.resources import Resources
from wavedbg.debugger.origin.flow import Datum, End, EndKind, InMemory, InRegister
from wavedbg.debugger.origin.numbers import Number, bit_field, kind_of
from wavedbg.debugger.origin.past import Past
from wavedbg.debugger.scope import Scope
from wavedbg.isa import Kind, Scalar
from wavedbg.program.toolchain import Language
from wavedbg.target import Space
from wavedbg.target.probes import ScalarRegister, VectorRegister

_ID_BITS = 10
_SPELLINGS = {  # in OpenCL C, in HIP, and in GLSL
    "local_id": ("get_local_id({index})", "threadIdx.{axis}", "gl_LocalInvocationID.{axis}"),
    "group_id": ("get_group_id({index})", "blockIdx.{axis}", "gl_WorkGroupID.{axis}"),
    "group_size": ("get_local_size({index})", "blockDim.{axis}", "gl_WorkGroupSize.{axis}"),
    "block_count": ("get_num_groups({index})", "gridDim.{axis}", "gl_NumWorkGroups.{axis}"),
    "global_offset": ("get_global_offset({index})", "the global offset", "the global offset"),
}


class Names:
    def __init__(self, past: Past) -> None:
        self._past, self._image, self._launch = past, past.image, past.image.launch
        self._variables_in = functools.cache(functools.partial(places.variables_in, past.image))

    def of_path(self, path: Iterable[Datum]) -> str | None:
        """The name of the first of a value's places that has one."""
        return next(filter(None, map(self._of_datum, path)), None)

    def of_memory(self, cell: InMemory, number: Number) -> str:
        return self._of_bytes(cell, number, None) or self._image.label(cell.space, cell.address)

    def _of_datum(self, datum: Datum) -> str | None:
        cell, reader = datum.cell, datum.reader
        if datum.label or cell is None or reader is None:
            return datum.label
        if isinstance(cell, InMemory) and cell.space is not Space.SCRATCH:
            extent = self._image.extent_at(cell.address)
            is_users = cell.space is Space.LDS or (extent and extent.kind != "segment")
            return self.of_memory(cell, datum.number) if is_users else None
        if reader.place.library or not reader.place.site.line:
            return None
        if isinstance(cell, InMemory):
            self._past.go(reader.moment)
            execution = self._past.execution
            frame = backtrace(self._image, execution, cell.wave)[0]
            return self._of_bytes(
                cell, datum.number, Scope(self._image, execution, cell.wave, frame, cell.lane)
            )
        kind, number = cell.register
        register = VectorRegister(number) if kind is Kind.VECTOR else ScalarRegister(number)
        is_whole = cell.shift == 0 and datum.number.width > 1
        return (
            next(iter(self._variables_in(register, reader.registers.pc)), None)
            if is_whole
            else None
        )

    def _of_bytes(self, cell: InMemory, number: Number, scope: Scope | None) -> str | None:
        size = 8 if number.width == 64 else len(cell.addresses)
        start = cell.addresses.start - 4 * (number.type == "f64")

        def name_at(address: int, count: int = 1) -> str | None:
            return places.name_of(self._image, cell.space, address, count, scope)

        name, last = name_at(start, size), name_at(start + size - 1)
        if name and last and name == name_at(start) != last:
            return f"{name} to {last}"
        return (
            f"part of {name}"
            if name and name in (name_at(start - 1), name_at(start + size))
            else name
        )

    def at_launch(self, datum: Datum) -> End:
        """For a place that no instruction had written."""
        cell = datum.cell
        if isinstance(cell, InRegister):
            return self._register(cell, datum)
        assert cell is not None
        if cell.space is not Space.GLOBAL:
            return End(
                EndKind.UNWRITTEN, self._of_datum(datum) or self.of_memory(cell, datum.number)
            )
        extent = self._image.extent_at(cell.address)
        if extent is None:
            return End(EndKind.CONSTANT)
        if extent.kind != "segment":
            declared = places.type_of(self._image, cell.addresses.start, len(cell.addresses))
            if declared is None and extent.name in self._launch.buffers:
                declared = arguments.element_of_buffer(self._launch, extent.name)
            kind = kind_of(declared) if declared else None
            number = Number(kind, datum.bits) if kind else None
            if kind == "f64":  # whichever half is followed
                self._past.go(datum.moment)
                start = cell.address - (cell.address - extent.address) % 8
                data = self._past.execution.read(Space.GLOBAL, start, 8)
                number = Number(kind, int.from_bytes(data, "little"))
            return End(EndKind.INPUT, self.of_memory(cell, datum.number), number)
        if extent.address != self._launch.kernarg_address:
            return End(EndKind.BUILT_IN, f"a field of the {extent.name}", datum.number)
        if name := self._of_bytes(cell, datum.number, None):
            return End(EndKind.ARGUMENT, name)
        return self._hidden(cell.addresses.start - extent.address, extent.address)

    def _hidden(self, offset: int, base: int) -> End:
        for hidden in self._launch.kernel.hidden_arguments:
            if 0 <= offset - hidden.offset < hidden.size:
                data = self._past.execution.read(Space.GLOBAL, base + hidden.offset, hidden.size)
                what, _, axis = hidden.value_kind.removeprefix("hidden_").rpartition("_")
                name = (
                    self._built_in(what, "xyz".index(axis))
                    if what in _SPELLINGS
                    else hidden.value_kind
                )
                return End(
                    EndKind.BUILT_IN,
                    name,
                    Number(f"u{8 * len(data)}", int.from_bytes(data, "little")),
                )
        return End(EndKind.BUILT_IN, f"byte {offset} of the kernarg segment")

    def _register(self, cell: InRegister, datum: Datum) -> End:
        (kind, number), dispatch = cell.register, self._launch.dispatch
        self._past.go(datum.moment)
        registers = self._past.execution.registers(cell.wave)
        if kind is Kind.VECTOR and number == 0:
            axis = min(cell.shift // _ID_BITS, 2)
            value = bit_field(int(registers.vgprs[0, cell.lane]), axis * _ID_BITS, _ID_BITS)
            is_packed = cell.width == 32 and value != datum.bits
            name = "the packed local ids" if is_packed else self._built_in("local_id", axis)
            return End(EndKind.BUILT_IN, name, Number("u32", datum.bits if is_packed else value))
        if kind is Kind.VECTOR:
            return End(EndKind.UNWRITTEN, f"$v{number}")
        for axis, place in reversed(list(enumerate(dispatch.group_id_places))):
            if place and place[0] == number and place[1] <= cell.shift:
                value = self._past.execution.wave(cell.wave).workgroup[axis]
                return End(EndKind.BUILT_IN, self._built_in("group_id", axis), Number("u32", value))
        if number > Scalar.VCC_HI:
            return End(EndKind.BUILT_IN)
        is_given = number < len(dispatch.user_sgprs)
        if is_given and (pushed := self._push_constant(number, cell, datum)):
            return End(EndKind.ARGUMENT, pushed)
        if is_given and (along := Resources(self._launch).grid_axis_in(number)) is not None:
            return End(EndKind.BUILT_IN, self._built_in("block_count", along))
        return End(EndKind.BUILT_IN if is_given else EndKind.UNWRITTEN, f"$s{number}")

    def _push_constant(self, sgpr: int, cell: InRegister, datum: Datum) -> str | None:
        if (address := Resources(self._launch).push_constant_in(sgpr)) is None:
            return None
        size = -(-datum.number.width // 8)
        return places.name_of(self._image, Space.GLOBAL, address + cell.shift // 8, size)

    def _built_in(self, what: str, index: int) -> str:
        is_opencl = self._image.language is Language.OPENCL
        language = 2 if self._image.code.is_shader else not is_opencl
        return _SPELLINGS[what][language].format(index=index, axis="xyz"[index])
