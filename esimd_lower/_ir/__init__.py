"""Reading and writing LLVM IR. No other folder spells an instruction, or has a regular expression over IR."""

from esimd_lower._ir.builder import PURE
from esimd_lower._ir.emitter import Emitter
from esimd_lower._ir.function import Block, Function
from esimd_lower._ir.header import Parameter, Signature
from esimd_lower._ir.instruction import Instruction, TypeMismatchError, expression_of
from esimd_lower._ir.listing import Listing
from esimd_lower._ir.module import Module
from esimd_lower._ir.values import Value
from esimd_lower._ir.variable import Variable

__all__ = [
    "PURE",
    "Block",
    "Emitter",
    "Function",
    "Instruction",
    "Listing",
    "Module",
    "Parameter",
    "Signature",
    "TypeMismatchError",
    "Value",
    "Variable",
    "expression_of",
]
