"""`esimd-c++` implies `-fsycl`, except in a command that `icpx` accepts only without it."""

import itertools
import os
from collections.abc import Sequence

_EXCLUDING = {"-static-libstdc++", "-ffreestanding", "-include-pch"}
_CMAKE_PCH = ["-Xclang", "-include-pch", "-Xclang"]


def with_implied_sycl(arguments: Sequence[str]) -> list[str]:
    words = list(arguments)
    if "-fsycl" in words:
        return words
    for start in range(len(words)):  # CMake also includes the header itself, which then serves both sides
        if words[start : start + 3] == _CMAKE_PCH and "-include" in words:
            del words[start : start + 4]
    return words if _excludes_sycl(words) else ["-fsycl", *words]


def _excludes_sycl(words: Sequence[str]) -> bool:
    pairs = list(itertools.pairwise(["", *words]))
    languages = {word if before == "-x" else word[2:] * word.startswith("-x") for before, word in pairs}
    return (
        not _EXCLUDING.isdisjoint(words)
        or not languages.isdisjoint({"c", "c-header", "c++-header", "assembler", "assembler-with-cpp"})
        or any(word.endswith((".pch", ".gch")) for before, word in pairs if before == "-o")
        or any(
            os.path.exists(f"{word}.pch") or os.path.exists(f"{word}.gch")
            for before, word in pairs
            if before == "-include"
        )
    )
