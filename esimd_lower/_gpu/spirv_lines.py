"""Gives code from the SYCL headers the user's line that called for it, in SPIR-V's debug instructions.

A binary's table of lines is exact, but its ranges of inlined calls have holes, so the user's line cannot
be found afterwards. No other instruction is touched, and so the code stays what the GPU would get.
"""

import functools
import os
from collections.abc import Sequence

from esimd_lower._gpu.spirv_words import HEADER_WORDS, instructions, words_of
from esimd_lower._ir.source import is_library

_DEBUG_SET = b"NonSemantic.Shader.DebugInfo.200"
_STRING, _IMPORT, _EXTENDED, _LABEL, _ID_BOUND = 7, 11, 12, 248, 3
_SCOPE, _NO_SCOPE, _DECLARE, _VALUE, _LINE, _NO_LINE = 23, 24, 28, 29, 103, 104
_SOURCE_OPERAND = {20: 2, 21: 0, 22: 0}  # of a function, a lexical block and its discriminator

_Words = Sequence[int]


def with_user_lines(spirv: bytes) -> bytes:
    if _DEBUG_SET not in spirv:
        return spirv
    words = words_of(spirv + bytes(12))
    result = words[:HEADER_WORDS]
    strings: dict[int, bytes] = {}
    entries: dict[int, tuple[int, _Words]] = {}

    def source_of(scope: int) -> int | None:
        kind, operands = entries[scope]
        return operands[_SOURCE_OPERAND[kind]] if kind in _SOURCE_OPERAND else None

    @functools.cache
    def is_in_library(scope: int) -> bool:
        source = source_of(scope)
        return source is not None and is_library("", os.fsdecode(strings[entries[source][1][0]]))

    @functools.cache
    def caller(scope: int, call: int | None = None) -> tuple[_Words, _Words] | None:
        """The operands of the user's scope and line, if this scope is a library's."""
        if call is None or not is_in_library(scope):
            return None
        line, column, outer, *rest = entries[call][1]
        if is_in_library(outer):
            return caller(outer, *rest)
        source = source_of(outer)
        return ((outer, *rest), (source, line, line, column, column)) if source else None

    def add(head: _Words, kind: int, operands: _Words) -> None:
        result.extend(((5 + len(operands)) << 16 | _EXTENDED, head[1], result[_ID_BOUND], head[3], kind))
        result.extend(operands)
        result[_ID_BOUND] += 1

    line: _Words = ()
    user = None
    for at, opcode, length in instructions(words):
        own = words[at : at + length]
        is_debug = opcode == _EXTENDED and strings.get(own[3]) == _DEBUG_SET
        kind = own[4] if is_debug else None
        if opcode in (_STRING, _IMPORT):
            strings[own[1]] = own[2:].tobytes().partition(b"\0")[0]
        elif opcode == _LABEL or kind in (_NO_SCOPE, _NO_LINE):
            user, line = user if kind == _NO_LINE else None, line if kind == _NO_SCOPE else ()
        elif kind == _SCOPE:
            user = caller(*own[5:])
            add(own, _SCOPE, user[0] if user else own[5:])
            if user or line:
                add(own, _LINE, user[1] if user else line)
            continue
        elif kind == _LINE:
            line = own[5:]
        elif kind is not None:
            entries[own[2]] = kind, own[5:]
        if not (user and kind in (_LINE, _DECLARE, _VALUE)):  # a variable must stay in its own scope
            result.extend(own)
    return result.tobytes()
