"""C++ names: readable forms, and the template arguments that exist only in a mangled name."""

import functools
import itertools
import re

import pycxxfilt

from esimd_lower._errors import LoweringError
from esimd_lower._ir.syntax import split

MAX_NAME_LENGTH = 1 << 16
MAX_TEMPLATE_DEPTH = 256

_UNSCOPED = re.compile(r"_Z([1-9]\d{0,4})")
_LITERAL = re.compile(r"(?:\(.*\))?(-?\d{1,20})[ul]{0,3}")
_OVERLOADS = re.compile(r"(\.(v\d+)?(i\d|f\d|bf16|p\d)\w*|\.t_.*)+$")
_RESULT_SUFFIX = re.compile(r"_R[a-z]+\d*(?=_|$)")  # llvm-spirv names the result's type: `_Rulong`
_BITS = {
    code: bits
    for bits, codes in {8: "a c h", 16: "s t Dh", 32: "i j f", 64: "l m d"}.items()
    for code in codes.split()
}
_POINTEE = re.compile(rf"P(?:U3AS\d)?K?(?:Dv(\d+)_)?({'|'.join(_BITS)})")
_TYPE_NAME = "typeinfo name for "
_WRAPPERS = re.compile(r"sycl::_V1::detail::__pf_kernel_wrapper<(.*?) ?>")
_UNNAMED_WRAPPERS = re.compile(
    r"sycl::_V1::detail::RoundedRangeKernel(?:WithKH)?<sycl::_V1::(?:nd_)?(?:item|id)<[^<>]*>, \d, (.*?) ?>"
)


def demangle(name: str) -> str:
    """The C++ spelling, or `name` itself if it has none."""
    if not name.startswith("_Z") or not name.isascii() or len(name) > MAX_NAME_LENGTH:
        return name
    if name.count("I") > MAX_TEMPLATE_DEPTH and _nesting(name) > MAX_TEMPLATE_DEPTH:
        return name
    try:
        return pycxxfilt.demangle(name) or name
    except ValueError:
        return name


def readable(name: str) -> str:
    """A kernel's or function's name as its author would write it."""
    text = demangle(name).removeprefix(_TYPE_NAME)
    if wrapped := _WRAPPERS.fullmatch(text):
        text = f"{wrapped[1]} (range-rounded)"
    return text.replace("sycl::_V1::", "sycl::")


def rounded_kernel(name: str) -> str | None:
    """For the kernel that SYCL launches when it rounds a range up, the C++ name of the one that it wraps."""
    text = demangle(name).removeprefix(_TYPE_NAME)
    wrapped = _WRAPPERS.fullmatch(text) or _UNNAMED_WRAPPERS.fullmatch(text)
    return wrapped[1].replace("sycl::_V1::", "sycl::") if wrapped else None


def base_name(name: str) -> str:
    """`_Z9__esimd_xIfEv` gives `__esimd_x`. Any other than an unscoped C++ name is returned whole."""
    length = _UNSCOPED.match(name)
    return name[length.end() : length.end() + int(length[1])] if length else name


@functools.cache
def intrinsic_stem(name: str) -> str:
    """A name without its types: `oword.ld`, `llvm.masked.gather`, `__spirv_ocl_sin`. Empty for others."""
    if name.startswith("llvm."):
        return _OVERLOADS.sub("", name).removeprefix("llvm.genx.")
    return _RESULT_SUFFIX.sub("", base_name(name)) if base_name(name).startswith("__spirv_") else ""


def first_pointee(name: str) -> str:
    """The number or vector that a builtin's first pointer points to, as integers of its size."""
    found = _POINTEE.search(name.partition(base_name(name))[2])
    if not found:
        raise LoweringError("it moves something other than numbers")
    return f"<{found[1]} x i{_BITS[found[2]]}>" if found[1] else f"i{_BITS[found[2]]}"


def mangled(name: str, parameters: str) -> str:
    """An unscoped function's symbol, given the codes of its parameters."""
    return f"_Z{len(name)}{name}{parameters}"


def template_arguments(name: str) -> list[str]:
    """Those of an unscoped function, types included, as C++ spells them."""
    base = base_name(name)
    if base == name or not name.partition(base)[2].startswith("I"):
        return []
    if _nesting(name) > MAX_TEMPLATE_DEPTH:
        raise LoweringError(f"its templates nest deeper than the limit of {MAX_TEMPLATE_DEPTH}")
    text = _demangle_head(name, name.index(base) + len(base))
    start = text.find(base + "<")
    if start < 0:
        raise LoweringError(f"cannot read the template arguments of {base}: its mangled name is malformed")
    start, depth = start + len(base), 0
    for index in range(start, len(text)):
        depth += (text[index] == "<") - (text[index] == ">")
        if depth == 0:
            return split(text[start + 1 : index])
    raise LoweringError(f"cannot read the template arguments of {base}: its mangled name is malformed")


def _nesting(name: str) -> int:
    """About the depth of the brackets that `I` and `E` spell, read without the recursive demangler."""
    return max(itertools.accumulate((letter == "I") - (letter == "E") for letter in name), default=0)


def _demangle_head(name: str, start: int) -> str:
    """Nothing after the template list matters, so what follows it may be cut off or beyond the demangler."""
    ends = itertools.islice(
        (index + 1 for index in range(start, len(name)) if name[index] == "E"), MAX_TEMPLATE_DEPTH
    )
    candidates = itertools.chain([name], (name[:end] + "vv" for end in ends))
    return next((text for candidate in candidates if (text := demangle(candidate)) != candidate), "")


def literal_value(argument: str) -> int | None:
    """The number in a template argument such as `16`, `4ul`, `true` or `(cache_hint)2`."""
    match = _LITERAL.fullmatch(argument)
    return int(match[1]) if match else {"true": 1, "false": 0}.get(argument)
