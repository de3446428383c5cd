"""The C's folders use only those before them, and none of it words a finding."""

import re

import pytest

from esimd_lower._native.library import LAYERS, ROOT, compile_layer, sources
from support.building import run


def rank(source):
    return LAYERS.index(source.relative_to(ROOT).parts[0])


def test_includes_point_down():
    for source in sources("*.[ch]"):
        included = re.findall(r'#include "(\w+)/', source.read_text())
        assert max(map(LAYERS.index, included), default=0) <= rank(source), source
        assert rank(source) == LAYERS.index("opencl") or "<CL/" not in source.read_text(), source


@pytest.mark.slow
def test_symbols_point_down_and_there_is_no_warning(tmp_path):
    objects = compile_layer(tmp_path / "layer.so", ["-O0", "-Wall", "-Wextra", "-Werror"])

    def symbols(which):
        for source, item in zip(sources(), objects, strict=True):
            yield from ((name, source) for name in run("nm", "-gj", which, item).stdout.split())

    homes = {name: source for name, source in symbols("--defined-only") if name != "free"}  # which is libc's
    upward = [(name, user) for name, user in symbols("-u") if rank(homes.get(name, user)) > rank(user)]
    assert len(homes) > 100 and not upward


def test_no_string_holds_words_or_json():
    for source in sources("*.[ch]"):
        code = re.sub(r"/\*.*?\*/", "", source.read_text(), flags=re.DOTALL)
        code = re.sub(r"^\s*(?:__asm__|asm)\(.*?\);$", "", code, flags=re.DOTALL | re.MULTILINE)
        strings = re.findall(r'"((?:[^"\\\n]|\\.)*)"', code)
        assert not [text for text in strings if re.search(r'[a-z]{2} [a-z]{2}|\\"', text)], source
