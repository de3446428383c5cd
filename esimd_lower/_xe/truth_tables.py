"""The function of a `bfn`, which the disassembler gives as an expression."""

import ast
import operator

from esimd_lower._errors import LoweringError

_TRUTH_TABLES = {"s0": 0xAA, "s1": 0xCC, "s2": 0xF0, "zeros": 0, "ones": 0xFF}
_BITWISE = {ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor}


def truth_table(function: str) -> int:
    return _truth_table(ast.parse(function, mode="eval").body)


def _truth_table(node: ast.expr) -> int:
    match node:
        case ast.Name(name) if name in _TRUTH_TABLES:
            return _TRUTH_TABLES[name]
        case ast.Constant(int(number)):
            return number
        case ast.UnaryOp(ast.Invert(), operand):
            return 0xFF & ~_truth_table(operand)
        case ast.BinOp(left, op, right) if type(op) in _BITWISE:
            return int(_BITWISE[type(op)](_truth_table(left), _truth_table(right)))
    raise LoweringError("its function cannot be read")
