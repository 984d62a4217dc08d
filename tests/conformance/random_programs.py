"""Seeded random OpenCL kernels, every bit of whose output the language specifies.

Signed arithmetic goes through unsigned types, divisors are kept safe, conversions from floats
saturate, and neither a NaN's bits nor the sign of `fmin(0, -0)` is ever looked at.
"""

import random

import numpy as np

FLAGS = ("-cl-std=CL1.2", "-cl-fp32-correctly-rounded-divide-sqrt")
GROUPS, GROUP_SIZE = 3, 80  # so that each workgroup ends in a partial wave

_BITS = {"char": 8, "short": 16, "int": 32, "long": 64}
_BITS |= {f"u{name}": bits for name, bits in _BITS.items()}
_FLOATS = {"float": "uint", "double": "ulong"}
_TYPES = (*_BITS, *_FLOATS)
_ROUNDINGS = ("", "_rte", "_rtz", "_rtp", "_rtn")
_ARRAY_LENGTH = 8
_STATEMENTS = 14

_PRELUDE = """\
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
static float clean_float(float x) { return isnan(x) ? 1.5f : x; }
static double clean_double(double x) { return isnan(x) ? 1.5 : x; }
"""

# T is the type, and W an unsigned one that is wide enough not to be promoted.
_ON_INTEGERS = (
    *(f"(W){{a}} {operator} (W){{b}}" for operator in "+-*&|^"),
    *("~{a}", "(W){a} << {b}", "{a} >> {b}", "(W){a} * (W){b} + (W){c}"),
    *("({a} >> 3) & 0x1f", "({a} & {b}) | (~{a} & {c})"),
    *(f"{{a}} {operator} ({{b}} == 0 || {{b}} == (T)-1 ? (T)3 : {{b}})" for operator in "/%"),
    *("{a} / 7", "{a} % 10", "abs((T)({a} | 1))", "clz({a})", "popcount({a})"),
    *(f"{name}({{a}}, {{b}})" for name in ("min", "max", "add_sat", "sub_sat", "rotate")),
    *(f"{name}({{a}}, {{b}})" for name in ("mul_hi", "hadd", "rhadd")),
    "clamp({a}, min({b}, {c}), max({b}, {c}))",
)
_ON_WORDS = (
    "mul24({a} >> 17, {b} >> 17)",
    *(f"as_T(as_ushort2({{a}}) {operator} as_ushort2({{b}}))" for operator in ("+", "*", ">>")),
    "as_T(max(as_short2({a}), as_short2({b})))",
    "as_T(add_sat(as_uchar4({a}), as_uchar4({b}).wzyx))",
)
_ON_FLOATS = (
    *(f"{{a}} {operator} {{b}}" for operator in "+-*/"),
    *("-{a}", "fma({a}, {b}, {c})", "sqrt(fabs({a}))", "copysign({a}, clean_T({b}))"),
    *(f"{name}({{a}})" for name in ("floor", "ceil", "trunc", "rint", "round")),
    *(f"{name}({{a}}, {{b}}) + (T)0" for name in ("fmin", "fmax")),
)


def source(seed):
    """A kernel `k(inputs, outputs)`."""
    return _Writer(seed).program()


def inputs(seed):
    """For each work-item, bits for a value of each type: edge values, small ones and any at all."""
    generator = np.random.default_rng(seed)
    count = GROUPS * GROUP_SIZE
    columns = []
    for kind in _TYPES:
        if kind in _FLOATS:
            bits = 32 if kind == "float" else 64
            info = np.finfo(f"float{bits}")
            edges = [0, -0.0, 0.5, -2.5, np.inf, -np.inf, info.max, info.tiny, -info.tiny / 8]
            pools = (generator.choice(edges, count), generator.normal(0, 300, count))
            pools = [pool.astype(info.dtype).view(f"uint{bits}") for pool in pools]
        else:
            top = 2 ** (_BITS[kind] - 1)
            edges = np.array([0, 1, top - 1, top, 2 * top - 1], np.uint64)
            pools = [generator.choice(edges, count), generator.integers(-40, 40, count)]
        pools.append(generator.integers(0, 2**64, count, np.uint64))
        pools = [pool.astype(np.uint64) for pool in pools]
        columns.append(np.choose(generator.integers(0, len(pools), count), pools))
    return np.stack(columns, axis=1)


def blank_outputs():
    """For each work-item, a checksum after each top-level statement."""
    return np.zeros((GROUPS * GROUP_SIZE, _STATEMENTS), np.uint64)


def _from_bits(kind, bits):
    if kind in _FLOATS:
        return f"clean_{kind}(as_{kind}(({_FLOATS[kind]}){bits}))"
    return f"({kind}){bits}"


def _to_bits(kind, value):
    return f"as_{_FLOATS[kind]}(clean_{kind}({value}))" if kind in _FLOATS else f"(ulong){value}"


class _Writer:
    """Each type has a variable, an array, and a constant that a whole workgroup shares."""

    def __init__(self, seed):
        self._random = random.Random(seed)
        self._functions = []
        self._loops = 0

    def program(self):
        lines = ["size_t id = get_global_id(0);", "ulong sum = 0;"]
        for number, kind in enumerate(_TYPES):
            own, shared = (
                _from_bits(kind, f"inputs[{row} * {len(_TYPES)} + {number}]")
                for row in ("id", "get_group_id(0)")
            )
            lines.append(f"{kind} v_{kind} = {own}, u_{kind} = {shared};")
            elements = ", ".join(self._leaf(kind, "vu") for _ in range(_ARRAY_LENGTH))
            lines.append(f"{kind} a_{kind}[] = {{{elements}}};")
        for number in range(_STATEMENTS):
            lines += [self._statement(depth=3), f"outputs[id * {_STATEMENTS} + {number}] = sum;"]
        header = "kernel void k(global const ulong *restrict inputs, global ulong *outputs) {"
        return "\n".join([_PRELUDE, *self._functions, header, *lines, "}\n"])

    def _statement(self, depth):
        choices = [self._assignment] * 4 + [self._jump] * bool(self._loops)
        if depth:
            choices += [self._branch, self._loop, self._switch]
        return self._random.choice(choices)(depth - 1)

    def _block(self, depth):
        statements = (self._statement(depth) for _ in range(self._random.randint(1, 3)))
        return "{\n" + "\n".join(statements) + "\n}"

    def _assignment(self, depth):
        kind = self._random.choice(_TYPES)
        place = self._element(kind) if self._chance(0.3) else f"v_{kind}"
        value = self._value(kind, 3, "vua")
        return f"{{ {kind} x = {value}; {place} = x; sum = sum * 31 + {_to_bits(kind, 'x')}; }}"

    def _branch(self, depth):
        return f"if ({self._condition(1, 'vua')}) {self._block(depth)} else {self._block(depth)}"

    def _loop(self, depth):
        self._loops += 1
        i, count = f"i{self._loops}", self._value("uint", 1, "vua")
        body = self._block(depth)
        self._loops -= 1
        return f"for (uint {i} = {count} % 7; {i}; {i}--) {{ v_uint += {i}; {body} }}"

    def _switch(self, depth):
        cases = (f"case {n}: {self._statement(depth)} {'break;' * (n != 1)}" for n in range(3))
        return f"switch ({self._value('uchar', 1, 'vua')} % 4) {{\n" + "\n".join(cases) + "\n}"

    def _jump(self, depth):
        return f"if ({self._condition(1, 'vua')}) {self._random.choice(('break', 'continue'))};"

    def _condition(self, depth, names):
        kind = self._random.choice(_TYPES)
        relation = self._random.choice(("<", "<=", "==", "!=", ">=", ">"))
        test = f"{self._value(kind, depth, names)} {relation} {self._value(kind, depth, names)}"
        if self._chance(0.2):
            return f"({test}) {self._random.choice(('&&', '||'))} ({self._condition(0, names)})"
        return test

    def _value(self, kind, depth, names):
        """`names` says what it may read: variables, uniform constants, arrays."""
        if not depth or self._chance(0.15):
            return self._leaf(kind, names)
        names = "u" if self._chance(0.15) else names  # work for the scalar unit
        form = self._random.choice([self._operation] * 5 + [self._conversion] * 2 + [self._choice])
        return f"(({kind})({form(kind, depth - 1, names)}))"

    def _operation(self, kind, depth, names):
        """Each is a function, so that an operand which it repeats is written once."""
        bits = _BITS.get(kind)
        forms = _ON_FLOATS if bits is None else _ON_INTEGERS + _ON_WORDS * (bits == 32)
        form = self._random.choice(forms)
        used = [name for name in "abc" if f"{{{name}}}" in form]
        body = form.format(a="a", b="b", c="c").replace("T", kind)
        body = body.replace("W", "ulong" if bits == 64 else "uint")
        name = f"f{len(self._functions)}"
        inlining = "noinline" if self._chance(0.03) else "always_inline"
        parameters = ", ".join(f"{kind} {parameter}" for parameter in used)
        self._functions.append(
            f"static __attribute__(({inlining})) {kind} {name}({parameters}) {{ return {body}; }}"
        )
        return f"{name}({', '.join(self._value(kind, depth, names) for _ in used)})"

    def _conversion(self, kind, depth, names):
        origin = self._random.choice(_TYPES)
        value = self._value(origin, depth, names)
        if kind in _FLOATS:
            return f"convert_{kind}({value})"
        if origin in _FLOATS:
            return f"convert_{kind}_sat{self._random.choice(_ROUNDINGS)}(clean_{origin}({value}))"
        return f"convert_{kind}_sat({value})" if self._chance(0.3) else value

    def _choice(self, kind, depth, names):
        first, second = (self._value(kind, depth, names) for _ in range(2))
        return f"({self._condition(0, names)}) ? {first} : {second}"

    def _leaf(self, kind, names):
        if self._chance(0.15):
            return self._literal(kind)
        name = self._random.choice(names + "v" * ("v" in names))
        return self._element(kind) if name == "a" else f"{name}_{kind}"

    def _element(self, kind):
        index = self._leaf(self._random.choice(list(_BITS)), "vu")
        return f"a_{kind}[{index} & {_ARRAY_LENGTH - 1}]"

    def _literal(self, kind):
        if kind in _FLOATS:
            number = self._random.choice((0.5, 1.0, -2.0, 4.0, self._random.uniform(-99, 99)))
            return f"(({kind}){number.hex()})"
        number = self._random.choice((self._random.randint(-16, 64), self._random.getrandbits(64)))
        return f"(({kind}){number % 2**64:#x}UL)"

    def _chance(self, probability):
        return self._random.random() < probability
