"""The places in the source that findings can name. Code knows them by number."""

import json
import os

from esimd_lower._ir import Instruction, Value
from esimd_lower._ir.source import frames, user_frame
from esimd_lower._ir.values import i32


class Sites(list[str]):
    """A JSON object for each, which becomes `Finding.site`."""

    def __init__(self) -> None:
        self.origins: dict[int, int] = {}
        """The site for each code in the shadow of an undefined value."""

    def add(self, instruction: Instruction, **facts: object) -> Value:
        chain = frames(instruction.function.listing.metadata, instruction.debug)
        frame = user_frame(chain)
        inlined = chain[: chain.index(frame)] if frame else []
        above = chain[chain.index(frame) + 1 :] if frame else []
        site = {
            "location": str(frame) if frame else None,
            "file": os.path.normpath(os.path.join(frame.directory, frame.file)) if frame else None,
            "line": frame.line if frame else None,
            "callers": [{"location": str(item)} for item in above if item.line and not item.in_library],
            "inlined": [{"function": item.function, "location": str(item)} for item in reversed(inlined)],
        }
        self.append(json.dumps(site | facts))
        return i32(len(self) - 1)
