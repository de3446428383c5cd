"""What a row of the intrinsic table is, and how it becomes the body of an `__esimd_*` declaration."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from llvmlite import ir

from esimd_lower._errors import LoweringError
from esimd_lower._front_end import FrontEnd
from esimd_lower._intrinsics.genx import GENX, GenX
from esimd_lower._ir import Signature, types
from esimd_lower._ir.definitions import Builder, Definitions, Operand, builder_type
from esimd_lower._ir.names import literal_value, template_arguments

PREFIX = "__esimd_"
SURFACE_INDEX = "__spirv_ConvertPtrToU"
"""The front end's call that turns an accessor into a surface index."""

UNDEFINED = None
"""As the value of an operand: any will do."""

Computed = Callable[["Call"], int]
Constant = int | Computed | None


class Rule(NamedTuple):
    """Names an intrinsic's template arguments (types count too) and arguments, and says what it becomes.

    A GenX operand is filled by the argument, template argument or `fixed` entry that has its name.
    """

    name: str
    lowers_to: "str | Choice | Callable[[Call], Operand]"
    """A GenX stem, a choice among stems, or a function that builds the result."""
    template: str = ""
    args: str = ""
    fixed: Mapping[str, Constant] = {}
    check: "Callable[[Call], None] | None" = None
    when: Callable[[Signature], bool] | None = None
    """Tells this rule from another with the same name and number of arguments."""

    def fits(self, signature: Signature) -> bool:
        same_count = len(self.args.split()) == len(signature.parameters)
        return same_count and (self.when is None or self.when(signature))

    @property
    def stems(self) -> tuple[str, ...]:
        if isinstance(self.lowers_to, Choice):
            return self.lowers_to.stems
        return (self.lowers_to,) if isinstance(self.lowers_to, str) else ()

    def define(self, definitions: Definitions, signature: Signature, front_end: FrontEnd) -> None:
        call = Call(self, definitions, signature, front_end)
        if self.check:
            self.check(call)
        target = self.lowers_to
        if isinstance(target, Choice):
            target = target.pick(call)
        call.finish(call.genx(target) if isinstance(target, str) else target(call))


class Choice(NamedTuple):
    stems: tuple[str, ...]
    pick: "Callable[[Call], str]"


def by_result(stem: str) -> Choice:
    """`stem` with `f` for a floating-point result, otherwise with `i`."""
    return Choice((f"{stem}i", f"{stem}f"), lambda call: stem + "if"[types.is_float(call.result_type)])


def same_name(names: str, args: str, template: str = "") -> Iterator[Rule]:
    """Rules whose stem is the intrinsic's own name, with dots for underscores."""
    return (Rule(name, name.replace("_", "."), template, args) for name in names.split())


class Call:
    """The inside of one declaration, while its body is built."""

    def __init__(
        self, rule: Rule, definitions: Definitions, signature: Signature, front_end: FrontEnd
    ) -> None:
        self.name = rule.name
        self.front_end = front_end
        self.builder: Builder = definitions.define(signature)
        self.result_type = signature.result
        self.arguments: dict[str, Operand] = dict(
            zip(rule.args.split(), self.builder.function.args, strict=True)
        )
        spelled = template_arguments(signature.name) if rule.template else []
        self._template = dict(zip(rule.template.split(), spelled, strict=False))
        self._fixed = rule.fixed
        self._definitions = definitions

    def type_of(self, argument: str) -> str:
        return str(self.arguments[argument].type)

    def template(self, name: str) -> str:
        if name not in self._template:
            raise LoweringError(f"its name lacks the template argument '{name}'")
        return self._template[name]

    def number(self, name: str) -> int:
        value = literal_value(self.template(name))
        if value is None:
            raise LoweringError(f"template argument '{name}' is {self.template(name)}, not a number")
        return value

    def expect(self, what: str, type: str, is_right: bool, wanted: str) -> None:
        if not is_right:
            raise LoweringError(f"{what} is {type}, where {wanted} is needed")

    def mask(self, argument: str) -> Operand:
        """A lane is on when it is not zero: truncating would lose a value such as 2."""
        value, type = self.arguments[argument], self.type_of(argument)
        self.expect(f"'{argument}'", type, types.is_integer(type), "an integer mask")
        return self.builder.icmp_unsigned("!=", value, ir.Constant(value.type, None))

    def resize(self, value: Operand, type: str) -> Operand:
        """Zero-extend or truncate."""
        widens = types.element_bits(type) > types.element_bits(str(value.type))
        return (self.builder.zext if widens else self.builder.trunc)(value, builder_type(type))

    def call(self, name: str, result: str, arguments: list[Operand], *attributes: str) -> Operand:
        return self._definitions.call(self.builder, name, result, arguments, attributes)

    def surface_index(self, argument: str) -> Operand:
        """Older front ends hand over the accessor's pointer itself."""
        value, type = self.arguments[argument], self.type_of(argument)
        space = types.address_space(type)
        if space is None:
            return value
        name = f"_Z{len(SURFACE_INDEX)}{SURFACE_INDEX}{f'PU3AS{space}c' if space else 'Pc'}"
        return self.call(name, "i32", [value], "nounwind", "willreturn", "memory(none)")

    def genx(self, stem: str) -> Operand:
        intrinsic = GENX[stem]
        result = self.result_type if intrinsic.result == "any" else intrinsic.result
        self.expect("the result", result, result != "void" or intrinsic.result == "void", "a value")
        operands = [self._operand(intrinsic, name) for name in intrinsic.operands]
        name = intrinsic.name(result, [str(operand.type) for operand in operands])
        return self.call(name, result, operands, *intrinsic.effect.value)

    def _operand(self, intrinsic: GenX, name: str) -> Operand:
        kind = intrinsic.operands[name]
        type = (
            self.result_type if kind == "result" else self.type_of(kind) if kind in self.arguments else kind
        )
        if name not in self.arguments:
            fixed = self._fixed[name] if name in self._fixed else self.number(name)
            fixed = fixed(self) if callable(fixed) else fixed
            if fixed and not -(1 << types.element_bits(type) - 1) <= fixed < 1 << types.element_bits(type):
                raise LoweringError(f"template argument '{name}' is {fixed}, which does not fit in {type}")
            return ir.Constant(builder_type(type), ir.Undefined if fixed is UNDEFINED else fixed)
        if name == "mask":
            lanes = self.mask(name)
            self.expect("'mask'", str(lanes.type), kind in ("mask", str(lanes.type)), "one lane")
            return lanes
        value = self.surface_index(name) if name == "surface" else self.arguments[name]
        actual = str(value.type)
        if kind.startswith("i") and actual.startswith("i"):
            return self.resize(value, kind)
        self.expect(f"'{name}'", actual, type in (actual, "any", "given"), type)
        return value

    def finish(self, result: Operand) -> None:
        if self.result_type == "void":
            self.builder.ret_void()
            return
        actual = str(result.type)
        if actual.startswith("i") and self.result_type.startswith("i"):
            result, actual = self.resize(result, self.result_type), self.result_type
        self.expect("the result", self.result_type, actual == self.result_type, actual)
        self.builder.ret(result)
