"""The lexical rules of the text that LLVM prints. A user's own text never comes here."""

import functools
import re
from collections.abc import Mapping

from esimd_lower._tools.files import encode_text

NAME = r'(?:[-\w$.]+|"[^"]*")'

_PLAIN_NAME = re.compile(r"[-a-zA-Z._][-a-zA-Z._0-9]*")
_NEEDS_ESCAPE = re.compile(rb'[^ -~]|"')
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|\\)")
_DELIMITERS = {separator: re.compile(rf'"[^"]*"|[][(){{}}<>{separator}]') for separator in ", "}
_PLAIN = r'[^][(){}<>"%s]++|"[^"]*"'
_SHALLOW = functools.reduce(
    lambda inner, _: rf"[(\[{{<](?:{_PLAIN % ''}|{inner})*+[)\]}}>]", range(3), "(?!)"
)
_IS_SHALLOW = re.compile(f"(?:{_PLAIN % ''}|{_SHALLOW})*+")
_SHALLOW_PARTS = {separator: re.compile(f"(?:{_PLAIN % separator}|{_SHALLOW})++") for separator in ", "}

# A struct type and a value may both be called `%0` or `%x`. Only what stands around the name tells which.
_BEFORE_TYPE = (
    *(r"\(", r"\{ ", " x ", " alloca ", " inalloca ", " load ", " volatile "),
    *(" getelementptr ", " inbounds ", " nusw ", " nuw "),
)
_AFTER_VALUE = r"=|\]|to |syncscope|unordered|monotonic|acquire|release|acq_rel|seq_cst"
_LOCAL = (
    rf"%(?:(?<=label %){NAME}"
    # After a comma: an operand that shares the type of the one before it, or a member in a list of types.
    rf"|(?<=, %)(?>{NAME})(?=$|\n|, !| ?\])"
    rf"|(?<!, %){''.join(f'(?<!{text}%)' for text in _BEFORE_TYPE)}(?>{NAME})(?! (?!{_AFTER_VALUE})))"
)
_REFERENCE = re.compile(rf'{_LOCAL}|@{NAME}|"[^"]*"')
_PLAIN_LOCAL = re.compile(_LOCAL)
_NUMBERED_SYMBOL = re.compile(r'"[^"]*"|@(\d+)')
_SYMBOL = re.compile(rf'@{NAME}|"[^"]*"')
_TYPE_START = re.compile(
    r"(?:i\d+|half|bfloat|float|double|fp128|x86_fp80|ppc_fp128|void|ptr|label|metadata|token)$"
    r"|target\(|[<\[{%]"
)


def quote(text: str) -> str:
    """`text` as a string literal, spelled as LLVM prints it."""
    data = encode_text(text).replace(b"\\", b"\\\\")
    return '"' + _NEEDS_ESCAPE.sub(lambda match: b"\\%02X" % match[0][0], data).decode() + '"'


def unquote(literal: str) -> str:
    """The content of a string literal; a bare name is returned as it is."""
    if not literal.startswith('"'):
        return literal
    data = _ESCAPE.sub(
        lambda match: b"\\" if match[1] == b"\\" else bytes([int(match[1], 16)]), encode_text(literal[1:-1])
    )
    return data.decode("utf-8", "surrogateescape")


def symbol(name: str) -> str:
    """How a function or global of this name is written: `@name`."""
    return "@" + (name if _PLAIN_NAME.fullmatch(name) else quote(name))


def name_numbered_symbols(module: str) -> str:
    """Give `@0` a name. Without one it cannot be looked up or linked, nor told from `@"0"`."""
    if not re.search(r"@\d", module):  # nearly all text, and several times faster
        return module
    prefix = "@unnamed."
    while prefix in module:
        prefix += "_"
    return _NUMBERED_SYMBOL.sub(lambda match: prefix + match[1] if match[1] else match[0], module)


def split(text: str, separator: str = ",") -> list[str]:
    """Split at the commas, or spaces, that are outside all brackets and strings."""
    if _IS_SHALLOW.fullmatch(text):  # nearly all text, and several times faster
        return list(filter(None, map(str.strip, _SHALLOW_PARTS[separator].findall(text))))
    parts, start, depth = [], 0, 0
    for match in _DELIMITERS[separator].finditer(text):
        token = match[0]
        if token == separator:
            if depth == 0:
                parts.append(text[start : match.start()].strip())
                start = match.end()
        elif token in "([{<":
            depth += 1
        elif token in ")]}>":
            depth -= 1
    parts.append(text[start:].strip())
    return [part for part in parts if part]


def words(text: str) -> list[str]:
    """Split at spaces, keeping `ptr addrspace(N)` and `align N` whole."""
    parts = split(text, " ")
    if "align" not in parts and "ptr" not in parts:
        return parts
    joined: list[str] = []
    for word in parts:
        if joined and (joined[-1] == "align" or (joined[-1] == "ptr" and word.startswith("addrspace("))):
            joined[-1] += " " + word
        else:
            joined.append(word)
    return joined


def first_type(parts: list[str]) -> int:
    """The index of the first word that is a type, or the length if none is."""
    is_type = (_TYPE_START.match(word) or word.startswith("ptr ") for word in parts)
    return next((index for index, found in enumerate(is_type) if found), len(parts))


def symbols_in(text: str) -> list[str]:
    """The names of the functions and globals that `text` mentions, each once."""
    if "@" not in text:
        return []
    return [unquote(token[1:]) for token in dict.fromkeys(_SYMBOL.findall(text)) if token[0] == "@"]


def locals_in(text: str) -> list[str]:
    """The values and labels that the instructions in `text` name."""
    if '"' not in text:  # nearly all text, and several times faster
        return _PLAIN_LOCAL.findall(text)
    return [token for token in _REFERENCE.findall(text) if token[0] == "%"]


def substitute(text: str, replacements: Mapping[str, str]) -> str:
    """Replace whole `%name` and `@name` tokens of an instruction; types and strings are left alone."""
    return _REFERENCE.sub(lambda match: replacements.get(match[0], match[0]), text)
