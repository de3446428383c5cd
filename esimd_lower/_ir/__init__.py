"""Access to LLVM IR. Every regular expression over IR lives in this folder."""

from esimd_lower._ir.function import Block, Function
from esimd_lower._ir.header import Parameter, Signature
from esimd_lower._ir.instruction import Instruction, Value, call_text
from esimd_lower._ir.listing import Listing
from esimd_lower._ir.module import Module
from esimd_lower._ir.variable import Variable

__all__ = [
    "Block",
    "Function",
    "Instruction",
    "Listing",
    "Module",
    "Parameter",
    "Signature",
    "Value",
    "Variable",
    "call_text",
]
