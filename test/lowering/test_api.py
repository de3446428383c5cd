"""The public Python API, and what earlier releases stored."""

from pathlib import Path

import pytest

import esimd_lower
from esimd_lower import Argument, Kernel, LoweringError, default_passes, lower
from lowering.snippets import kernel
from support.backend import compile_spirv, interface

SOURCE = kernel("ptr addrspace(1) %p", "store i32 41, ptr addrspace(1) %p")


def test_the_public_names():
    names = [
        "Argument",
        "Call",
        "Kernel",
        "LoweringError",
        "LoweringWarning",
        "Module",
        "__version__",
        "default_passes",
        "lower",
    ]
    assert esimd_lower.__all__ == names and all(hasattr(esimd_lower, name) for name in names)


def test_a_source_is_a_path_bytes_or_text(tmp_path):
    (tmp_path / "in.ll").write_text(SOURCE)
    for source in (
        tmp_path / "in.ll",
        str(tmp_path / "in.ll"),
        SOURCE.encode(),
        SOURCE,
        lower(SOURCE).bitcode(),
    ):
        assert lower(source).kernels == [Kernel("_ZTS4Blur", (Argument("ptr addrspace(1)", 0, "svmptr_t"),))]


def test_passes_of_ones_own():
    seen = []

    def count_up(module):
        module.text = module.text.replace("i32 41", "i32 42")

    def look(module):
        seen.extend(function.name for function in module.llvm.functions)
        seen.extend(entry.readable_name for entry in module.kernels)

    ordinary = "define spir_kernel void @other(ptr %p) {\n store i32 41, ptr %p\n ret void\n}"
    text = lower(SOURCE + ordinary, passes=[count_up, *default_passes(), look]).text
    assert "store i32 42, ptr addrspace(1)" in text and "store i32 41, ptr %p" in text
    assert seen == ["_ZTS4Blur", "Blur"]


def test_a_pass_that_breaks_the_module_or_returns_it():
    with pytest.raises(LoweringError, match="not valid LLVM IR"):
        lower(SOURCE, passes=[lambda module: setattr(module, "text", module.text.replace("ret void", ""))])
    with pytest.raises(TypeError, match="must change the module"):
        lower(SOURCE, passes=[lambda module: module.text.upper()])


@pytest.mark.parametrize("options", [{"accessors": "image"}, {"device": "gen9"}, {"passes": ["nope"]}])
def test_an_unknown_choice(options):
    with pytest.raises(ValueError, match=r"unknown .*: choose from"):
        lower(SOURCE, **options)


def test_an_error_has_its_parts(tmp_path):
    (tmp_path / "in.ll").write_text(kernel("i32 %n", "", "i1 true"))
    with pytest.raises(LoweringError) as caught:
        lower(tmp_path / "in.ll")
    assert (caught.value.file, caught.value.kernel) == (str(tmp_path / "in.ll"), "Blur")


@pytest.mark.parametrize("name", ["format-1.ll", "format-1.bc"])
def test_genx_ir_of_an_earlier_release_opens_whole(name):
    """These files are frozen: a change of format adds new ones."""
    stored = lower(Path(__file__).parent / "stored" / name)
    (entry,) = stored.kernels
    assert [item.descriptor for item in entry.arguments] == ["buffer_t", "svmptr_t", "svmptr_t"]
    assert entry.slm_bytes == 256
    built = interface(compile_spirv(stored.spirv(), "dg2")["_ZTS6Sample"])
    assert (built["slm_size"], built["barrier_count"]) == (1024, 1) and "stateful" in str(built["arguments"])
