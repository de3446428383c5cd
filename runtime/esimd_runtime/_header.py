"""Reading the integration header, in which the SYCL front end tells the host about each kernel."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from esimd_lower import LoweringError
from esimd_lower._for_runtime import decode_text, read_bytes

MAX_HEADER_BYTES = 64 << 20
MAX_PARAMETERS = 1_000_000

# A comment or a string left open ends with the file or the line, which keeps the scan linear.
_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|"((?:\\[^\n]|[^"\\\n])*+)"?', re.DOTALL)
# The rest match code that has no white space left, and in which each string is `"INDEX"`.
_NUMBER = r"(\d{1,10})"
_DESCRIPTOR = re.compile(rf"\{{kernel_param_kind_t::kind_(\w+),(-?\d{{1,10}}),-?{_NUMBER}(?:,\w+)?\}},?")
_SPECIALIZATION = re.compile(r"template<>struct(KernelInfo|KernelInfoData|FreeFunctionInfoData)<")
_NAME = re.compile(rf'getName\(\)\{{return"{_NUMBER}";')
_FREE_FUNCTION_NAME = re.compile(rf'getFunctionName\(\)\{{return"{_NUMBER}";')
_COUNT = re.compile(rf"getNumParams\(\)\{{return{_NUMBER};")
_FIRST = re.compile(rf"returnkernel_signatures\[i\+{_NUMBER}\];")
_IS_ESIMD = re.compile(r"isESIMD\(\)\{return(0|1|false|true);")

_TARGET_BITS = 11


@dataclass(frozen=True)
class Parameter:
    """One value that a kernel captures, as the front end describes it."""

    kind: str
    """`accessor`, `std_layout`, `pointer` and so on: a `kernel_param_kind_t` without its `kind_`."""
    info: int
    """An accessor's target and dimensions; otherwise the size in bytes."""
    offset: int
    """Of the value within the kernel object."""

    @property
    def target(self) -> int:
        """An accessor's `sycl::target`."""
        return self.info & ((1 << _TARGET_BITS) - 1)

    @property
    def dimensions(self) -> int:
        """An accessor's dimensions, 0 to 3."""
        return self.info >> _TARGET_BITS


@dataclass(frozen=True)
class KernelInfo:
    name: str
    """Mangled, as in the device code."""
    is_esimd: bool
    parameters: tuple[Parameter, ...]


def read_header(path: str | os.PathLike[str]) -> list[KernelInfo]:
    """The kernels of a file that `icpx -fsycl -Xclang -fsycl-int-header=FILE` wrote."""
    try:
        return parse_header(decode_text(read_bytes(path, MAX_HEADER_BYTES)))
    except LoweringError as error:
        error.file = os.fspath(path)
        raise


def parse_header(text: str) -> list[KernelInfo]:
    if not text.strip():  # what the front end writes for a source without kernels
        return []
    code, strings = _condense(text)
    names = [strings[int(index)] for index in re.findall(r'"(\d+)"', _array(code, "kernel_names"))]
    parameters = _parameters(_array(code, "kernel_signatures"))
    described = dict(_specializations(code, strings))
    kernels, position, total = [], 0, 0
    for name in filter(None, names):
        if name not in described:
            raise _damaged(f"kernel {name} is listed but not described")
        count, first, is_esimd = described[name]
        # A free function's entry does not say where its parameters start: they follow the previous kernel's.
        first = position if first is None else first
        position, total = first + count, total + count
        if total > MAX_PARAMETERS:
            raise LoweringError(f"its kernels have more parameters than the limit of {MAX_PARAMETERS}")
        own = tuple(parameters[first:position])
        if len(own) != count or any(parameter.kind == "invalid" for parameter in own):
            raise _damaged(f"kernel {name} has more parameters than kernel_signatures describes")
        kernels.append(KernelInfo(name, is_esimd, own))
    if unlisted := described.keys() - set(names):
        raise _damaged(f"kernel {min(unlisted)} is described but not listed")
    return kernels


def _condense(text: str) -> tuple[str, list[str]]:
    """The code without comments and white space, and the strings taken out of it."""
    strings: list[str] = []

    def replace(match: re.Match[str]) -> str:
        if match[1] is None:
            return ""
        strings.append(match[1])
        return f'"{len(strings) - 1}"'

    return "".join(_COMMENT_OR_STRING.sub(replace, text).split()), strings


def _array(code: str, name: str) -> str:
    _, found, rest = code.partition(f"{name}[]={{")
    if not found and name == "kernel_names":
        note = "make one with: icpx -fsycl -fsycl-device-only -Xclang -fsycl-int-header=FILE SOURCE"
        raise LoweringError("it is not a SYCL integration header: it has no kernel_names", note=note)
    body, closed, _ = rest.partition("};")
    if not closed:
        raise _damaged(f"{name} is missing or incomplete")
    return body


def _parameters(body: str) -> list[Parameter]:
    parameters: list[Parameter] = []
    position = 0
    while position < len(body):
        row = _DESCRIPTOR.match(body, position)
        if not row:
            raise _damaged(f"entry {len(parameters)} of kernel_signatures is malformed")
        parameters.append(Parameter(row[1], int(row[2]), int(row[3])))
        position = row.end()
    return parameters


def _specializations(code: str, strings: list[str]) -> Iterator[tuple[str, tuple[int, int | None, bool]]]:
    """Each kernel's name, with its count of parameters, the index of the first, and whether it is ESIMD."""
    _, *parts = _SPECIALIZATION.split(code)
    for template, body in zip(parts[::2], parts[1::2], strict=True):
        count = int(_find(_COUNT, body, "getNumParams"))
        if template == "FreeFunctionInfoData":  # has no isESIMD
            yield strings[int(_find(_FREE_FUNCTION_NAME, body, "getFunctionName"))], (count, None, False)
        else:
            first = int(_find(_FIRST, body, "getParamDesc"))
            is_esimd = _find(_IS_ESIMD, body, "isESIMD") in ("1", "true")
            yield strings[int(_find(_NAME, body, "getName"))], (count, first, is_esimd)


def _find(pattern: re.Pattern[str], body: str, function: str) -> str:
    if match := pattern.search(body):
        return match[1]
    raise _damaged(f"a kernel's description lacks {function}()")


def _damaged(symptom: str) -> LoweringError:
    return LoweringError(f"the integration header is cut off or damaged: {symptom}")
