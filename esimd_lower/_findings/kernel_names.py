"""A lambda's name spells out every function around it, with all their parameters."""

import re

_COMFORTABLE = 60
_PARAMETERS = re.compile(r"\([^()]*\)(?: const)?")
_INNERMOST_ARGUMENTS = re.compile(r"<[^<>]*>")
_NOISE = re.compile(r"(?:'lambda\d*'::operator::)+|^(?:\w+(?:::\w+)*[*&]? )+(?=\w)|^::|(?<=[<\s])::")


def shortened(name: str) -> str:
    """Without parameters, and then without template arguments, as far as that is needed."""
    if len(name) <= _COMFORTABLE:
        return name
    while _PARAMETERS.search(name):
        name = _PARAMETERS.sub("", name)
    name = _NOISE.sub("", name).replace("'", "").replace("sycl::detail::half_impl::", "")
    name = name.replace("sycl::ext::oneapi::", "")
    while len(name) > _COMFORTABLE and (found := list(_INNERMOST_ARGUMENTS.finditer(name))):
        longest = max(found, key=lambda match: len(match[0]))
        name = f"{name[: longest.start()]}\0{name[longest.end() :]}"
    return name.replace("\0", "<...>")
