"""Define, then inline: build small function bodies with `llvmlite.ir`, and let LLVM spread them."""

import re
from collections.abc import Iterable
from typing import Any

from llvmlite import ir

from esimd_lower._ir import types
from esimd_lower._ir.header import Signature
from esimd_lower._ir.module import Module

Builder = Any
"""`llvmlite.ir.IRBuilder`. That package has no type annotations."""
Operand = Any
"""`llvmlite.ir.Value`."""

_GENERATED_NAME = re.compile(r'%"\.(\d+)"')


class _SpelledType(ir.Type):  # type: ignore[misc]
    """A type that llvmlite cannot build, such as `bfloat` or `target(...)`."""

    def __init__(self, spelling: str) -> None:
        self._spelling = spelling

    def _to_string(self) -> str:
        return self._spelling

    def __eq__(self, other: object) -> bool:
        return str(other) == self._spelling

    def __hash__(self) -> int:
        return hash(self._spelling)


_SIMPLE_TYPES = {"void": ir.VoidType, "half": ir.HalfType, "float": ir.FloatType, "double": ir.DoubleType}


def builder_type(type: str) -> Any:
    """A printed type as `llvmlite.ir` knows it. `str()` goes the other way."""
    if type in _SIMPLE_TYPES:
        return _SIMPLE_TYPES[type]()
    if types.is_vector(type):
        return ir.VectorType(builder_type(types.element(type)), types.lanes(type))
    if type.startswith("["):
        return ir.ArrayType(builder_type(types.element(type)), types.lanes(type))
    if (fields := types.members(type, {})) is not None:
        return ir.LiteralStructType([builder_type(field) for field in fields], packed=type.startswith("<"))
    if (space := types.address_space(type)) is not None:
        return ir.PointerType(addrspace=space)
    return ir.IntType(int(type[1:])) if type.startswith("i") else _SpelledType(type)


class Definitions:
    """New bodies for a module's declarations. Inlined code takes the source location of its call."""

    def __init__(self) -> None:
        self.module = ir.Module()

    def define(self, signature: Signature, *attributes: str) -> Builder:
        """Start a body; the arguments are `builder.function.args`."""
        function = self.declare(*signature, attributes=("alwaysinline", "nounwind", *attributes))
        function.linkage = "linkonce_odr"
        return ir.IRBuilder(function.append_basic_block())

    def declare(
        self, name: str, result: str, parameters: Iterable[str], attributes: Iterable[str] = ()
    ) -> Operand:
        """All but `llvm.*` functions get the `spir_func` convention."""
        if name not in self.module.globals:
            type = ir.FunctionType(builder_type(result), [builder_type(item) for item in parameters])
            function = ir.Function(self.module, type, name)
            function.calling_convention = "" if name.startswith("llvm.") else "spir_func"
            function.attributes = _Attributes(attributes)
        return self.module.globals[name]

    def add_attribute(self, name: str, attribute: str) -> None:
        """To the function of this name, if there is one."""
        if name in self.module.globals:
            self.module.globals[name].attributes.append(attribute)

    def constant(self, name: str, type: str, address_space: int) -> Operand:
        """Declare a constant global, such as a SPIR-V builtin."""
        if name not in self.module.globals:
            ir.GlobalVariable(self.module, builder_type(type), name, address_space).global_constant = True
        return self.module.globals[name]

    def call(
        self,
        builder: Builder,
        name: str,
        result: str,
        arguments: list[Operand],
        attributes: Iterable[str] = (),
    ) -> Operand:
        """Call a function, declaring it on first use."""
        callee = self.declare(name, result, [str(argument.type) for argument in arguments], attributes)
        return builder.call(callee, arguments)

    def text(self, *, built_in_order: bool = False) -> str:
        """Bodies that were built strictly top to bottom get unnamed values, which read better."""
        text = str(self.module) if self.module.globals else ""
        return _numbered(text) if built_in_order else text

    def inline_into(self, module: Module) -> None:
        if text := self.text():
            module.link(text)
            module.inline()


def _numbered(text: str) -> str:
    """llvmlite names a value `%".5"`, and the label of its block `.5:`."""
    return _GENERATED_NAME.sub(lambda name: "%" + name[1], text).replace("\n.", "\n")


class _Attributes(list[str]):
    """Stands in for llvmlite's attribute set, which rejects newer attributes such as `memory(none)`."""

    def _to_list(self, _: object) -> list[str]:
        return self

    def __repr__(self) -> str:
        return " ".join(self)
