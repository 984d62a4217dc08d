"""What all instructions share: fetch operands, call the meaning, modify and write the results."""

from typing import Any

from wavedbg.isa.lanes import has_dpp
from wavedbg.jit import U16, U32, U64, UNIFORM, Bool, lanes_of, replaced
from wavedbg.jit.memory import Constants, View, spilled
from wavedbg.softgpu.runtime.state import SCC
from wavedbg.softgpu.tiers.forms import File, Form, Shape, is_setting
from wavedbg.softgpu.vocabulary import dpp
from wavedbg.softgpu.vocabulary.float_mode import mode
from wavedbg.softgpu.vocabulary.floats import F, Float
from wavedbg.softgpu.vocabulary.meaning import ALWAYS_FLUSHING, Parameter, UnsupportedError
from wavedbg.softgpu.vocabulary.operands import Dwords, Pair, Register, Tile, dwords_of
from wavedbg.softgpu.vocabulary.registers import ALL_LANES
from wavedbg.softgpu.vocabulary.wave import Wave

_OMOD_EXPONENTS = {1: 1, 2: 2, 3: -1}


def issue(wave: Wave, form: Form, parameters: View | Constants) -> None:
    """Trace one instruction. Its writes wait in the wave until it retires."""
    with wave.mode.applied():
        _Issue(wave, form, parameters).run()


class _Issue:
    def __init__(self, wave: Wave, form: Form, parameters: View | Constants) -> None:
        self._wave = wave
        self._name = form.name
        self._meaning = form.meaning
        self._parameters = parameters
        self._settings = dict(form.settings)
        self._places = {s.role: (s, parameters.slots[i]) for i, s in enumerate(form.shapes)}
        self._routing = dpp.route(wave, self._settings) if has_dpp(self._settings) else None

    def run(self) -> None:
        meaning = self._meaning
        arguments = {parameter.name: self._operand(parameter) for parameter in meaning.operands}
        arguments |= self._fields() | meaning.constants
        if meaning.takes_wave:
            arguments["wave"] = self._wave
        results = meaning.function(**arguments)
        for result in results if isinstance(results, tuple) else (results,):
            if isinstance(result, Bool):
                self._write_truth(result)
            elif result is not None and "dst" in self._places:
                self._write(self._modified(result))

    def _fields(self) -> dict[str, Any]:
        """Take the meaning's own fields, so that the settings left are for shared code."""
        fields = self._meaning.fields
        values = (field for field in fields if not is_setting(field))
        return {f.name: f.kind(self._settings.pop(f.name)) for f in fields if is_setting(f)} | {
            f.name: f.kind(self._parameters.fields[i]) for i, f in enumerate(values)
        }

    def _operand(self, parameter: Parameter) -> Any:
        if parameter.role not in self._places:
            return None
        shape, slot = self._places[parameter.role]
        kind = shape.kind or parameter.kind
        if kind is Register:
            is_vector = shape.file is File.VECTOR
            index = U32(slot.vector if is_vector else slot.scalar)
            return Register(
                self._wave, is_vector, index, shape.dwords, U32(slot.shift), self._routing
            )
        if kind is Tile:
            if shape.file is File.VECTOR:
                return Tile(self._wave.vector_address(U32(slot.vector)))
            return Tile(spilled(U32(slot.constant).spread(shape.dwords * self._wave.size)))

        dwords = Dwords(self._dword(shape, slot, number) for number in range(shape.dwords))
        if kind is Dwords:
            return dwords
        if kind is Bool:
            return lanes_of(U64.join(*dwords) if len(dwords) == 2 else dwords[0], self._wave.size)
        self._check_size(shape, 1 if kind is Pair else -(-kind.width // 32))
        top = dwords[-1]
        if kind is Pair:
            top = U32(U16(top >> slot.shift)) | top >> slot.high_shift << 16
        elif kind.width == 16:
            top >>= slot.shift
        if shape.signed:
            top = top & slot.keep ^ slot.flip
        if kind is Pair:
            return Pair(parameter.element(top), parameter.element(top >> 16))
        return kind(U64.join(dwords[0], top) if kind.width == 64 else top)

    def _dword(self, shape: Shape, slot: Any, number: int) -> U32:
        def scalar() -> U32:
            constant: U32 = slot.constant.halves[min(number, 1)]
            return self._wave.scalar(U32, U32(slot.scalar) + number) | constant

        def vector() -> U32:
            index = U32(slot.vector) + number
            if self._routing and shape.role == "src0":
                return self._routing.fetch(self._wave.vector(index, ALL_LANES))
            return self._wave.vector(index, self._wave.active)

        if shape.file is not File.EITHER:
            return vector() if shape.file is File.VECTOR else scalar()
        is_vector: Bool = slot.is_vector != 0
        if is_vector.known is None:
            return vector().where(is_vector, scalar())
        return vector() if is_vector.known else scalar()

    def _modified(self, result: Any) -> Any:
        omod, clamp = self._settings.get("omod"), self._settings.get("clamp")
        if not (omod or clamp):
            return result
        if isinstance(result, Pair) and isinstance(result.low, Float):  # which ignores omod
            return Pair(result.low.clamped(), result.high.clamped()) if clamp else result
        if isinstance(result, Float):
            scaled = self._scaled(result, _OMOD_EXPONENTS[omod]) if omod else result
            return scaled.clamped() if clamp else scaled
        if any(issubclass(operand.kind, Float) for operand in self._meaning.operands):
            return result  # integers and bits that are made from floats ignore both
        raise UnsupportedError(f"{self._name} is not supported with {'omod' if omod else 'clamp'}")

    def _scaled(self, result: F, exponent: int) -> F:
        applies = mode().applies_omod(result.width, always_flushes=self._name in ALWAYS_FLUSHING)
        return type(result)(replaced(result.bits, applies, lambda: result.scaled(exponent).bits))

    def _write(self, result: Any) -> None:
        wave = self._wave
        shape, slot = self._places["dst"]
        dwords = dwords_of(result)
        self._check_size(shape, len(dwords))
        if shape.file is File.SCALAR:
            for number, dword in enumerate(dwords):
                wave.set_scalar(U32(slot.scalar) + number, dword)
            return
        if getattr(result, "width", 32) == 16:
            others = wave.vector(U32(slot.vector), wave.active) & ~(U32(0xFFFF) << slot.shift)
            dwords = Dwords([others | dwords[0] << slot.shift])
        for number, dword in enumerate(dwords):
            wave.set_vector(U32(slot.vector) + number, dword, self._written_lanes)

    def _write_truth(self, truth: Bool) -> None:
        wave = self._wave
        if "sdst" not in self._places:
            assert truth.lanes == UNIFORM
            wave.set_scalar(SCC, U32(truth))
            return
        _, slot = self._places["sdst"]
        # Masked lane by lane, so that a carry reaches the next instruction without becoming bits.
        bits = (truth & self._written_lanes).mask(wave.size)
        wave.set_scalar(U32(slot.scalar), wave.mask_type(bits))

    @property
    def _written_lanes(self) -> Bool:
        return self._routing.written if self._routing else self._wave.active

    def _check_size(self, shape: Shape, dwords: int) -> None:
        if shape.dwords != dwords:
            size = f"{shape.dwords} registers as its {shape.role}"
            raise UnsupportedError(f"{self._name} is not supported with {size}")
