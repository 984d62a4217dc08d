"""Writing new instructions, and the types and constants that they need."""

from wavedbg.program.shaders.spirv.module import Instruction, Module
from wavedbg.program.shaders.spirv.numbers import Op

# A module may declare each of these only once.
_UNIQUE = (Op.TYPE_VOID, Op.TYPE_BOOL, Op.TYPE_INT, Op.TYPE_VECTOR, Op.TYPE_FUNCTION)


class Editor:
    def __init__(self, module: Module) -> None:
        self.bound = module.header[3]
        self.declarations: list[Instruction] = []
        self.code: list[Instruction] = []
        self._declared = {
            (each.op, *each.words[1:]): each.words[0] for each in module.all(*_UNIQUE)
        }
        self.uint = self.type(Op.TYPE_INT, 32, 0)

    def fresh(self) -> int:
        self.bound += 1
        return self.bound - 1

    def type(self, op: Op, *operands: int) -> int:
        if (key := (op, *operands)) not in self._declared:
            self._declared[key] = self.fresh()
            self.declarations.append(Instruction(op, (self._declared[key], *operands)))
        return self._declared[key]

    def declare(self, op: Op, kind: int, *operands: int) -> int:
        """A constant or a variable."""
        if (key := (op, kind, *operands)) not in self._declared:
            self._declared[key] = self.fresh()
            self.declarations.append(Instruction(op, (kind, self._declared[key], *operands)))
        return self._declared[key]

    def number(self, value: int) -> int:
        return self.declare(Op.CONSTANT, self.uint, value % 2**32)

    def emit(self, op: Op, *operands: int) -> None:
        self.code.append(Instruction(op, operands))

    def compute(self, op: Op, kind: int, *operands: int) -> int:
        self.emit(op, kind, result := self.fresh(), *operands)
        return result
