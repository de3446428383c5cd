"""Where a loaded vector is truncated and then joined with others, LLVM 22's x86 back end can take the first
bytes in memory for the truncated lanes. That was seen with AVX-512.

Why no result changes: on x86, the low part of each lane comes first.
"""

import re

from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Emitter, types

_TRUNCATION = re.compile(r"= trunc [a-z ]*<\d+ x i\d+> \S+ to <\d+ x i(?:8|16|32)>")


def pick_truncated_lanes(translation: Translation) -> None:
    """Truncate a loaded vector by a shuffle, which the code generator does not get wrong."""
    if not _TRUNCATION.search(str(translation.module)):
        return
    translation.module.run("instruction_namer")
    for function in translation.listing.definitions():
        definitions = function.definitions()
        for item in filter(lambda item: _TRUNCATION.search(item.text), function.having("trunc")):
            wide = item.operands[0]
            source = definitions.get(wide.text)
            while source and source.opcode in ("bitcast", "freeze", "trunc"):
                source = definitions.get(source.operands[0].text)
            if source and source.opcode == "load" and wide.element in types.NUMBERS:
                emit = Emitter(before=item)
                parts = emit.view(wide, item.value.element)
                item.replace_with(emit.shuffle(parts, range(0, parts.lanes, parts.lanes // wide.lanes)))
