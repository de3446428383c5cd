"""The calls into LLVM: parsing, verifying and running its passes."""

import contextlib
import functools
import re
import weakref
from collections.abc import Iterable
from typing import Any

from llvmlite import binding

from esimd_lower._errors import InvalidIRError, LoweringError
from esimd_lower._tools.files import encode_text

Handle = Any
"""llvmlite's `ModuleRef`, which has no type annotations."""

_RAW_BYTE = re.compile("[\udc80-\udcff]")
_SYNTAX_ERROR = re.compile(r"<string>:(\d+):(\d+): error: (.*)\n?(.*)")
_FIRST_NODE = re.compile(r"^!\d+ = ", re.MULTILINE)
_FILE_NODE = re.compile(r"^!\d+ = !DIFile\(.*\)\n", re.MULTILINE)
_SHOWN_CHARACTERS = 200

# Otherwise reading an invalid module that has debug info aborts the process; `verify` reports it instead.
binding.set_option("", "--disable-auto-upgrade-debug-info")


def new_context() -> Any:
    return binding.create_context()


def parse_text(text: str, context: Any) -> Handle:
    if "!DIImportedEntity" in text:
        with contextlib.suppress(LoweringError):  # the text as it was gives the right line number
            return _parse_text(_files_first(text), context)
    return _parse_text(text, context)


def _files_first(text: str) -> str:
    """LLVM's parser can abort on comparing two imported entities whose files it has not read yet."""
    first = _FIRST_NODE.search(text)
    start = first.start() if first else len(text)
    return "".join([text[:start], *_FILE_NODE.findall(text, start), _FILE_NODE.sub("", text[start:])])


def _parse_text(text: str, context: Any) -> Handle:
    # A byte that is not UTF-8 can only be in a comment or a string, and in both its escape means the same.
    escaped = text if text.isascii() else _RAW_BYTE.sub(lambda byte: f"\\{ord(byte[0]) & 0xFF:02X}", text)
    try:
        return _outlived_by(context, binding.parse_assembly(escaped, context))
    except (RuntimeError, UnicodeDecodeError) as error:
        found = _SYNTAX_ERROR.search(_words_of(error))
        if not found:
            raise InvalidIRError(f"not valid LLVM IR: {_words_of(error)}") from None
        line, column, problem, source = found.groups()
        shown = f"\n  {source.strip()[:_SHOWN_CHARACTERS]}" if source.strip() else ""
        raise InvalidIRError(f"not valid LLVM IR: line {line}, column {column}: {problem}{shown}") from None


def parse_bitcode(data: bytes, context: Any) -> Handle:
    try:
        return _outlived_by(context, binding.parse_bitcode(data, context))
    except (RuntimeError, UnicodeDecodeError) as error:
        reason = _words_of(error).removeprefix("LLVM bitcode parsing error\n")
        raise LoweringError(f"the bitcode is cut off or damaged: {reason}") from None


def _outlived_by(context: Any, handle: Handle) -> Handle:
    """A context frees its modules. Were both in one garbage cycle, the module might be freed twice."""
    weakref.finalize(handle, id, context)
    return handle


def name_of(value: Any) -> str:
    """A symbol is any bytes, but llvmlite's own accessors take only UTF-8. Hence this and the next two."""
    name: bytes = binding.ffi.lib.LLVMPY_GetValueName(value)
    return name.decode("utf-8", "surrogateescape")


def find_function(handle: Handle, name: str) -> Any:
    found = binding.ffi.lib.LLVMPY_GetNamedFunction(handle, encode_text(name))
    return binding.ValueRef(found, "function", {"module": handle}) if found else None


def find_variable(handle: Handle, name: str) -> Any:
    found = binding.ffi.lib.LLVMPY_GetNamedGlobalVariable(handle, encode_text(name))
    return binding.ValueRef(found, "global", {"module": handle}) if found else None


def verify(handle: Handle) -> None:
    try:
        handle.verify()
    except (RuntimeError, UnicodeDecodeError) as error:
        lines = [line.strip()[:_SHOWN_CHARACTERS] for line in _words_of(error).splitlines()[:3]]
        raise InvalidIRError("not valid LLVM IR: " + "\n  ".join(lines)) from None


def link(handle: Handle, other: Handle) -> None:
    try:
        handle.link_in(other)
    except (RuntimeError, UnicodeDecodeError) as error:
        raise LoweringError(f"cannot link: {_words_of(error)}") from None


def _words_of(error: Exception) -> str:
    """llvmlite fails to decode a message that quotes bytes which are not UTF-8."""
    text = error.object.decode(errors="replace") if isinstance(error, UnicodeDecodeError) else str(error)
    return text.strip()


@functools.cache
def _host_machine() -> Any:
    binding.initialize_native_target()
    return binding.Target.from_default_triple().create_target_machine()


def _pass_builder() -> Any:
    # A builder keeps callbacks into the run that used it, so each run needs its own.
    tuning = binding.create_pipeline_tuning_options(speed_level=0)
    tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_interleaving = False
    tuning.loop_unrolling = False
    return binding.create_pass_builder(_host_machine(), tuning)


def run_passes(handle: Handle, names: Iterable[str]) -> None:
    """Run passes named as in llvmlite's `add_NAME_pass`."""
    manager = binding.create_new_module_pass_manager()
    for name in names:
        getattr(manager, f"add_{name}_pass")()
    manager.run(handle, _pass_builder())
