"""From text to a syntax tree."""

import functools
import re
from collections.abc import Callable

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args

from wavedbg.debugger.expressions import syntax
from wavedbg.debugger.expressions.syntax import Node, TypeName
from wavedbg.debugger.expressions.typenames import SPACES
from wavedbg.errors import InputError
from wavedbg.program import datatypes
from wavedbg.program.datatypes import INT, LONG, UINT, ULONG, Encoding, Number

MAX_LENGTH = 2000

_GRAMMAR = r"""
?start: sequence | type
?sequence: assignment ("," assignment)*
!?assignment: choice | operand ("=" | UPDATE) assignment -> assign
?choice: either | either "?" assignment ":" choice -> conditional
!?either: both | either "||" both -> binary
!?both: bit_or | both "&&" bit_or -> binary
!?bit_or: bit_xor | bit_or "|" bit_xor -> binary
!?bit_xor: bit_and | bit_xor "^" bit_and -> binary
!?bit_and: equality | bit_and "&" equality -> binary
!?equality: order | equality ("==" | "!=") order -> binary
!?order: shift | order ("<" | "<=" | ">" | ">=") shift -> binary
!?shift: repeat | shift ("<<" | ">>") repeat -> binary
!?repeat: sum | repeat "@" sum -> binary
!?sum: product | sum ("+" | "-") product -> binary
!?product: operand | product ("*" | "/" | "%") operand -> binary
?operand: prefixed
        | "(" type ")" operand -> cast
        | "{" type "}" operand -> object_at
        | TYPE_WORD "#" operand -> in_space
?prefixed: signed
         | STEP operand -> step_first
         | "sizeof" prefixed -> sizeof
         | "sizeof" "(" type ")" -> sizeof
!?signed: postfixed | ("-" | "+" | "!" | "~" | "*" | "&") operand -> unary
?postfixed: atom
          | postfixed "[" assignment "]" -> index
          | postfixed "." (NAME | TYPE_WORD) -> member
          | postfixed "." NAME "(" ")" -> method
          | postfixed "->" (NAME | TYPE_WORD) -> arrow
          | postfixed STEP -> step_after
?atom: INTEGER -> integer
     | REAL -> real
     | CHARACTER -> character
     | NAME -> name
     | DOLLAR -> dollar
     | NAME "(" (assignment ("," assignment)*)? ")" -> call
     | CONVERTER "(" assignment ")" -> conversion
     | "(" sequence ")"
type: words stars counts | words stars "(" "*" ")" counts -> pointer_to_array
words: TYPE_WORD+
!stars: "*"*
counts: ("[" INTEGER "]")*

UPDATE.2: /([-+*\/%&|^]|<<|>>)=/
STEP.2: "++" | "--"
CHARACTER.2: /'([^'\\]|\\[0nt\\'])'/
NAME: /(::)?[^\W\d]\w*(::[^\W\d]\w*)*|'[^']+'(::[^\W\d]\w*)*/
DOLLAR: /\$([sv]\[[0-9]+:[0-9]+\]|\$[0-9]*|\w*)/
REAL.2: /([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=e))(e[-+]?[0-9]+)?[fh]?(?!\w)/i
INTEGER: /(0x[0-9a-f]+|0b[01]+|[0-9]+)(ul{0,2}|l{1,2}u?)?/i
%declare TYPE_WORD CONVERTER
%ignore /\s+/
"""
_TEMPLATE = re.compile(r"(?<![\w:'])[\w:]+<(?:[^<>]|<[^<>]*>)*>")
_ARGUMENT = re.compile(r"\s*\((?!\s*\*\s*\))")  # `float(x)`, but not `float (*)[4]`
_ESCAPES = {"0": "\0", "n": "\n", "t": "\t"}
_ONE = syntax.Literal(INT, 1)


def parse(text: str, is_type: Callable[[str], bool]) -> Node:
    """As in C, the grammar depends on which names are those of types."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"an expression has at most {MAX_LENGTH} characters")
    text = _TEMPLATE.sub(lambda name: f"'{name[0]}'" if is_type(name[0]) else name[0], text)
    parser = _parser().parse_interactive(text)
    try:
        for token in parser.iter_parse():
            if token.type == "NAME" and is_type(_unquoted(token)):
                is_called = _ARGUMENT.match(text[token.end_pos :])
                token.type = "CONVERTER" if is_called else "TYPE_WORD"
        tree: Node = parser.feed_eof()  # type: ignore[no-untyped-call]
        return tree
    except UnexpectedInput as error:
        if isinstance(error, UnexpectedToken) and error.token.type == "$END":
            raise InputError(f"the expression '{text}' is incomplete") from None
        raise InputError(f"syntax error at '{text[error.pos_in_stream :]}'") from None


@functools.cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", transformer=_Builder())


def _unquoted(token: Token) -> str:
    return token.replace("'", "")


@v_args(inline=True)
class _Builder(Transformer[Token, Node]):
    conditional = syntax.Conditional
    cast = syntax.Cast
    index = syntax.Index

    def sequence(self, *items: Node) -> Node:
        return syntax.Sequence(items)

    def assign(self, target: Node, operator: Token, value: Node) -> Node:
        combined = value if operator == "=" else syntax.Binary(target, operator[:-1], value)
        return syntax.Assignment(target, combined)

    def step_first(self, step: Token, target: Node) -> Node:
        return syntax.Assignment(target, syntax.Binary(target, step[0], _ONE))

    def step_after(self, target: Node, step: Token) -> Node:
        return syntax.Assignment(target, syntax.Binary(target, step[0], _ONE), gives_old_value=True)

    def binary(self, left: Node, operator: Token, right: Node) -> Node:
        return syntax.Binary(left, str(operator), right)

    def unary(self, operator: Token, operand: Node) -> Node:
        return syntax.Unary(str(operator), operand)

    def sizeof(self, operand: Node) -> Node:
        return syntax.Unary("sizeof", operand)

    def member(self, base: Node, name: Token) -> Node:
        return syntax.Member(base, str(name))

    def method(self, base: Node, name: Token) -> Node:
        if name != "length":
            raise InputError(f"cannot call {name}(); the only method is an array's length()")
        return syntax.Unary("length", base)

    def conversion(self, kind: Token, operand: Node) -> Node:
        return syntax.Cast(TypeName((_unquoted(kind),), ()), operand)

    def arrow(self, base: Node, name: Token) -> Node:
        return syntax.Member(syntax.Unary("*", base), str(name))

    def name(self, token: Token) -> Node:
        return syntax.Name(_unquoted(token))

    def dollar(self, token: Token) -> Node:
        return syntax.Dollar(token[1:])

    def call(self, function: Token, *arguments: Node) -> Node:
        return syntax.Call(str(function), arguments)

    def words(self, *tokens: Token) -> tuple[str, ...]:
        return tuple(map(_unquoted, tokens))

    def stars(self, *tokens: Token) -> tuple[None, ...]:
        return (None,) * len(tokens)

    def counts(self, *tokens: Token) -> tuple[int, ...]:
        return tuple(int(self.integer(token).value) for token in reversed(tokens))

    def type(
        self, words: tuple[str, ...], stars: tuple[None, ...], counts: tuple[int, ...]
    ) -> TypeName:
        return TypeName(words, (*stars, *counts))

    def pointer_to_array(
        self, words: tuple[str, ...], stars: tuple[None, ...], counts: tuple[int, ...]
    ) -> TypeName:
        return TypeName(words, (*stars, *counts, None))

    def object_at(self, kind: TypeName, address: Node) -> Node:
        pointer = TypeName(kind.words, (*kind.derivations, None))
        return syntax.Unary("*", syntax.Cast(pointer, address))

    def in_space(self, space: Token, address: Node) -> Node:
        if space not in SPACES:
            raise InputError(f"'{space}' is not an address space; try global, local or private")
        return syntax.Cast(TypeName((str(space), "void"), (None,)), address)

    def character(self, token: Token) -> Node:
        character = _ESCAPES.get(token[2], token[2]) if token[1] == "\\" else token[1]
        return syntax.Literal(INT, ord(character))

    def real(self, token: Token) -> Node:
        suffixed = {"f": datatypes.FLOAT, "h": datatypes.HALF}.get(token[-1].lower())
        return syntax.Literal(suffixed or datatypes.DOUBLE, float(token.rstrip("fFhH")))

    def integer(self, token: Token) -> syntax.Literal:
        digits = token.lower().rstrip("ul")
        suffix = token[len(digits) :].lower()
        try:
            number = int(digits, 8 if digits.isdigit() and digits[0] == "0" else 0)
        except ValueError:
            raise InputError(f"'{token}' is not an octal number") from None
        for kind in _integer_types(suffix, decimal=digits[0] != "0"):
            if number.bit_length() <= 8 * kind.size - (kind.encoding is Encoding.SIGNED):
                return syntax.Literal(kind, number)
        raise InputError(f"{token} does not fit in 64 bits")


def _integer_types(suffix: str, decimal: bool) -> list[Number]:
    """The types that C tries for a constant, in order."""
    if "u" in suffix:
        candidates = [UINT, ULONG]
    else:
        candidates = [INT, LONG, ULONG] if decimal else [INT, UINT, LONG, ULONG]
    return [number for number in candidates if number.size == 8 or "l" not in suffix]
