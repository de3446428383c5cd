"""Text that DPC++'s LLVM 21 can parse, from llvmlite's LLVM 22. Its bitcode is not safe to hand over."""

import re

from esimd_lower._ir.emitter import Emitter
from esimd_lower._ir.function import Function
from esimd_lower._ir.header import Parameter
from esimd_lower._ir.instruction import Instruction
from esimd_lower._ir.listing import Listing
from esimd_lower._ir.module import Module
from esimd_lower._ir.syntax import name_numbered_symbols
from esimd_lower._ir.values import i32

_TARGET_MEMORY = re.compile(r", target_mem\d: \w+")
_LIFETIME = re.compile(r"(?:declare|  (?:tail )?call) void @llvm\.lifetime\.[\w.]+\(")
_POINTER_ALIGNMENT = re.compile(r"(?:ptr|ptr addrspace\(\d+\))>? (?:\w+ )*?align (\d+) ")

# LLVM 22 turned the operand after the pointer into an attribute of the pointer.
_MASKED_POINTER_INDEX = {"gather": 0, "load": 0, "scatter": 1, "store": 1}


def llvm21_text(module: Module) -> str:
    """Parsing the result with llvmlite would upgrade it again, so this is the last step."""
    return into_llvm21_text(Listing(name_numbered_symbols(str(module))))


def into_llvm21_text(listing: Listing) -> str:
    """The same without a parse and a print, for a listing that is not needed afterwards."""
    for name, function in listing.functions.items():
        if name.startswith("llvm.masked.") and name.split(".")[2] in _MASKED_POINTER_INDEX:
            _restore_alignment(listing, function, _MASKED_POINTER_INDEX[name.split(".")[2]] + 1)
    if listing.has_attribute("nocreateundeforpoison"):
        listing.remove_attributes(lambda key: key == "nocreateundeforpoison")
    is_vector_code = listing.has_attribute("VCFunction")

    def downgraded(line: str) -> str:
        if "@llvm.lifetime." in line and (found := _LIFETIME.match(line)):
            # LLVM 22 dropped the size, for which -1 is the whole variable. The vector back end needs none.
            size = "i64 immarg" if line.startswith("declare") else "i64 -1"
            return "" if is_vector_code else f"{found[0]}{size}, {line[found.end() :]}"
        return _TARGET_MEMORY.sub("", line) if line.startswith(("attributes", "de")) else line

    return "\n".join(map(downgraded, str(listing).split("\n")))


def _restore_alignment(listing: Listing, declaration: Function, position: int) -> None:
    declaration.parameters.insert(position, Parameter("i32", ["immarg"], ""))
    for _, call in listing.calls({declaration.name}):
        arguments = list(call.operands)
        arguments.insert(position, i32(_stated_alignment(call)))
        call.replace_with(Emitter(before=call).call(declaration.name, call.type, *arguments))


def _stated_alignment(call: Instruction) -> int:
    stated = _POINTER_ALIGNMENT.search(call.text)
    return int(stated[1]) if stated else 1
