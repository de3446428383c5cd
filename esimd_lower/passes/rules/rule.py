"""What a row of the intrinsic table is, and how it becomes the body of an `__esimd_*` declaration."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from esimd_lower._errors import LoweringError
from esimd_lower._genx.intrinsics import GENX, GenX
from esimd_lower._ir import PURE, Emitter, Listing, Signature, Value, types
from esimd_lower._ir.names import literal_value, mangled, template_arguments
from esimd_lower._ir.values import constant, undefined
from esimd_lower.passes.analysis.front_end import FrontEnd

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
    lowers_to: "str | Choice | Callable[[Call], Value]"
    """A GenX stem, a choice among stems, or a function that builds the result."""
    template: str = ""
    args: str = ""
    fixed: Mapping[str, Constant] = {}
    check: "Callable[[Call], None] | None" = None
    when: Callable[[Signature], bool] | None = None
    """Tells this rule from another with the same name and number of arguments."""
    around: "Callable[[Call, str], Value] | None" = None
    """Calls the stem itself, to correct what the headers pass or expect."""

    def fits(self, signature: Signature) -> bool:
        same_count = len(self.args.split()) == len(signature.parameters)
        return same_count and (self.when is None or self.when(signature))

    @property
    def stems(self) -> tuple[str, ...]:
        if isinstance(self.lowers_to, Choice):
            return self.lowers_to.stems
        return (self.lowers_to,) if isinstance(self.lowers_to, str) else ()

    def define(self, bodies: Listing, signature: Signature, front_end: FrontEnd) -> None:
        call = Call(self, bodies, signature, front_end)
        if self.check:
            self.check(call)
        target = self.lowers_to
        if isinstance(target, Choice):
            target = target.pick(call)
        call.finish((self.around or Call.genx)(call, target) if isinstance(target, str) else target(call))


class Choice(NamedTuple):
    stems: tuple[str, ...]
    pick: "Callable[[Call], str]"


def by_result(stem: str) -> Choice:
    """`stem` with `f` for a floating-point result, otherwise with `i`."""
    return Choice((f"{stem}i", f"{stem}f"), lambda call: stem + "if"[types.is_float(call.result_type)])


def same_name(names: str, args: str, template: str = "") -> Iterator[Rule]:
    """Rules whose stem is the intrinsic's own name, with dots for underscores."""
    return (Rule(name, name.replace("_", "."), template, args) for name in names.split())


def start_body(bodies: Listing, declaration: Signature, *attributes: str) -> Emitter:
    """For a module that `bodies` is linked into. Once inlined, the code takes the source line of its call."""
    function = bodies.define(*declaration, ["alwaysinline", *attributes], "linkonce_odr spir_func")
    function.numbers_values = True  # a name would be repeated, with a suffix, at every call
    return Emitter(at_end=function.blocks[0])


class Call:
    """The inside of one declaration, while its body is built."""

    def __init__(self, rule: Rule, bodies: Listing, signature: Signature, front_end: FrontEnd) -> None:
        self.name = rule.name
        self.front_end = front_end
        self.emit = start_body(bodies, signature)
        self.result_type = signature.result
        parameters = (parameter.value for parameter in self.emit.function.parameters)
        self.arguments = dict(zip(rule.args.split(), parameters, strict=True))
        spelled = template_arguments(signature.name) if rule.template else []
        self._template = dict(zip(rule.template.split(), spelled, strict=False))
        self._fixed = rule.fixed

    def type_of(self, argument: str) -> str:
        return self.arguments[argument].type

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

    def mask(self, argument: str) -> Value:
        """A lane is on when it is not zero: truncating would lose a value such as 2."""
        value, type = self.arguments[argument], self.type_of(argument)
        self.expect(f"'{argument}'", type, types.is_integer(type), "an integer mask")
        return self.emit.compare(value, "!=", 0)

    def surface_index(self, argument: str) -> Value:
        """Older front ends hand over the accessor's pointer itself."""
        value, type = self.arguments[argument], self.type_of(argument)
        space = types.address_space(type)
        if space is None:
            return value
        name = mangled(SURFACE_INDEX, f"PU3AS{space}c" if space else "Pc")
        return self.emit.call(name, types.I32, value, attributes=PURE)

    def genx_as(self, result: str, stem: str) -> Value:
        """With another result than the declaration's."""
        declared, self.result_type = self.result_type, result
        value, self.result_type = self.genx(stem), declared
        return value

    def genx(self, stem: str) -> Value:
        intrinsic = GENX[stem]
        result = self.result_type if intrinsic.result == "any" else intrinsic.result
        self.expect("the result", result, result != "void" or intrinsic.result == "void", "a value")
        return intrinsic.call(
            self.emit, result, *(self._operand(intrinsic, name) for name in intrinsic.operands)
        )

    def _operand(self, intrinsic: GenX, name: str) -> Value:
        kind = intrinsic.operands[name]
        type = (
            self.result_type if kind == "result" else self.type_of(kind) if kind in self.arguments else kind
        )
        if name not in self.arguments:
            fixed = self._fixed[name] if name in self._fixed else self.number(name)
            fixed = fixed(self) if callable(fixed) else fixed
            if fixed and not -(1 << types.element_bits(type) - 1) <= fixed < 1 << types.element_bits(type):
                raise LoweringError(f"template argument '{name}' is {fixed}, which does not fit in {type}")
            return undefined(type) if fixed is None else constant(type, fixed)
        if name == "mask":
            lanes = self.mask(name)
            self.expect("'mask'", lanes.type, kind in ("mask", lanes.type), "one lane")
            return lanes
        value = self.surface_index(name) if name == "surface" else self.arguments[name]
        actual = value.type
        if kind.startswith("i") and actual.startswith("i"):
            return self.emit.resize(value, types.element_bits(kind))
        self.expect(f"'{name}'", actual, type in (actual, "any", "given"), type)
        return value

    def finish(self, result: Value) -> None:
        if self.result_type == types.VOID:
            self.emit.ret()
            return
        if result.type.startswith("i") and self.result_type.startswith("i"):
            result = self.emit.resize(result, types.element_bits(self.result_type))
        self.expect("the result", self.result_type, result.type == self.result_type, result.type)
        self.emit.ret(result)
