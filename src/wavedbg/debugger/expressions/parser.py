"""From text to a syntax tree."""

import functools
from collections.abc import Callable

import numpy as np
from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args

from wavedbg.debugger.expressions import syntax, types
from wavedbg.debugger.expressions.evaluator import Expression
from wavedbg.debugger.expressions.syntax import Node
from wavedbg.debugger.expressions.values import Value
from wavedbg.errors import InputError

MAX_LENGTH = 2000

_GRAMMAR = r"""
?start: choice
?choice: either | either "?" choice ":" choice -> conditional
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
        | TYPE_WORD "#" operand -> in_space
!?prefixed: postfixed | ("-" | "+" | "!" | "~" | "*" | "&") operand -> unary
?postfixed: atom
          | postfixed "[" choice "]" -> index
          | postfixed "." (NAME | TYPE_WORD) -> member
          | postfixed "->" (NAME | TYPE_WORD) -> arrow
?atom: INTEGER -> integer
     | REAL -> real
     | NAME -> name
     | DOLLAR -> dollar
     | NAME "(" choice ")" -> call
     | "(" choice ")"
!type: TYPE_WORD+ "*"*

NAME: /[^\W\d]\w*(::[^\W\d]\w*)*/
DOLLAR: /\$([sv]\[[0-9]+:[0-9]+\]|\w*)/
REAL.2: /([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=e))(e[-+]?[0-9]+)?[fh]?(?!\w)/i
INTEGER: /(0x[0-9a-f]+|0b[01]+|[0-9]+)(ul{0,2}|l{1,2}u?)?/i
%declare TYPE_WORD
%ignore /\s+/
"""


def parse(text: str, is_variable: Callable[[str], bool]) -> Expression:
    """As in C, a variable hides a type of the same name."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"an expression has at most {MAX_LENGTH} characters")
    parser = _parser().parse_interactive(text)
    try:
        for token in parser.iter_parse():
            if token.type == "NAME" and types.is_type_word(token) and not is_variable(token):
                token.type = "TYPE_WORD"
        return Expression(text, parser.feed_eof())  # type: ignore[no-untyped-call]
    except UnexpectedInput as error:
        if isinstance(error, UnexpectedToken) and error.token.type == "$END":
            raise InputError(f"the expression '{text}' is incomplete") from None
        raise InputError(f"syntax error at '{text[error.pos_in_stream :]}'") from None


@functools.cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", transformer=_Builder())


@v_args(inline=True)
class _Builder(Transformer[Token, Node]):
    conditional = syntax.Conditional
    cast = syntax.Cast
    index = syntax.Index

    def binary(self, left: Node, operator: Token, right: Node) -> Node:
        return syntax.Binary(left, str(operator), right)

    def unary(self, operator: Token, operand: Node) -> Node:
        return syntax.Unary(str(operator), operand)

    def member(self, base: Node, name: Token) -> Node:
        return syntax.Member(base, str(name))

    def arrow(self, base: Node, name: Token) -> Node:
        return syntax.Member(syntax.Unary("*", base), str(name))

    def name(self, token: Token) -> Node:
        return syntax.Name(str(token))

    def dollar(self, token: Token) -> Node:
        return syntax.Dollar(token[1:])

    def type(self, *tokens: Token) -> types.Type:
        return types.spelled([token for token in tokens if token != "*"], tokens.count("*"))

    def in_space(self, space: Token, address: Node) -> Node:
        if space not in types.SPACES:
            raise InputError(f"'{space}' is not an address space; try global, local or private")
        return syntax.Cast(types.Pointer(None, types.SPACES[space]), address)

    def call(self, function: Token, operand: Node) -> Node:
        target = types.named(function[3:]) if function.startswith("as_") else None
        if target is None:
            raise InputError(f"cannot call '{function}': the only functions are as_float and kin")
        return syntax.Reinterpret(target, operand)

    def real(self, token: Token) -> Node:
        number = {"f": types.FLOAT, "h": types.HALF}.get(token[-1].lower(), types.DOUBLE)
        return syntax.Constant(Value.of(number, float(token.rstrip("fFhH"))))

    def integer(self, token: Token) -> Node:
        digits = token.lower().rstrip("ul")
        suffix = token[len(digits) :].lower()
        try:
            number = int(digits, 8 if digits.isdigit() and digits[0] == "0" else 0)
        except ValueError:
            raise InputError(f"'{token}' is not an octal number") from None
        for candidate in _integer_types(suffix, decimal=digits[0] != "0"):
            if number <= np.iinfo(candidate.dtype).max:
                return syntax.Constant(Value.of(candidate, np.array(number, candidate.dtype)))
        raise InputError(f"{token} does not fit in 64 bits")


def _integer_types(suffix: str, decimal: bool) -> list[types.Number]:
    """The types that C tries for a constant, in order."""
    if "u" in suffix:
        candidates = [types.UINT, types.ULONG]
    elif decimal:
        candidates = [types.INT, types.LONG, types.ULONG]
    else:
        candidates = [types.INT, types.UINT, types.LONG, types.ULONG]
    return [number for number in candidates if number.size == 8 or "l" not in suffix]
