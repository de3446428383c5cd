"""Names that LLVM allows and C++ compilers rarely write."""

import json

import numpy as np
import pytest

from esimd_lower import lower
from esimd_lower._ir.syntax import locals_in, substitute
from lowering.on_cpu import launch, load
from lowering.snippets import esimd_lower, kernel


@pytest.mark.parametrize("name", ["%0", "%x", '%"a b"'])
@pytest.mark.parametrize(
    "line",
    [
        "%r = getelementptr inbounds nuw TYPE, ptr VALUE, i64 1",
        "%r = getelementptr { i8, TYPE, [2 x TYPE], TYPE }, ptr VALUE, i64 1",
        "%r = alloca TYPE, i32 VALUE, align 4",
        "%r = load volatile TYPE, ptr VALUE, align 4",
        "store TYPE VALUE, ptr %p",
        "store atomic i32 1, ptr VALUE seq_cst, align 4",
        "%r = call spir_func TYPE (TYPE, TYPE, ...) VALUE(ptr byval(TYPE) VALUE, TYPE zeroinitializer)",
        "%r = phi TYPE [ VALUE, %a ], [ poison, VALUE ]",
        "%r = add nuw i32 VALUE, VALUE, !dbg !3",
        "%r = icmp eq i32 %a, VALUE",
        "%r = zext i32 VALUE to i64",
        "switch i32 %a, label VALUE [\n    i32 0, label VALUE\n  ]",
        "VALUE = extractvalue TYPE %a, 0",
    ],
)
def test_a_value_is_told_from_a_type_of_its_name(line, name):
    text = line.replace("TYPE", name).replace("VALUE", name)
    assert substitute(text, {name: "%new"}) == line.replace("TYPE", name).replace("VALUE", "%new")
    assert locals_in(text).count(name) == line.count("VALUE")


def test_a_parameter_may_be_named_as_a_type():
    body = """
  %at = getelementptr %0, ptr addrspace(4) %0, i64 1, i32 1
  store i32 7, ptr addrspace(4) %at"""
    source = kernel("ptr addrspace(4) %0", body).replace("define", "%0 = type { i32, i32 }\ndefine")
    (out,) = launch(load(lower(source)), "_ZTS4Blur", 1, 1, np.zeros(4, np.int32))
    assert list(out) == [0, 0, 0, 7]


@pytest.mark.parametrize("name", ['"0"', '"a$b"', r'"a\\b"', r'"caf\E9"'])
def test_a_helper_of_any_name_beside_one_without(name):
    body = f"""
  %a = call spir_func i32 @0()
  %b = call spir_func i32 @{name}()
  %sum = add i32 %a, %b
  store i32 %sum, ptr addrspace(1) %out"""
    rest = f"""define internal spir_func i32 @0() noinline {{ ret i32 1 }}
define internal spir_func i32 @{name}() {{ ret i32 20 }}
define spir_kernel void @ordinary(ptr addrspace(1) %out) {{ {body}
  ret void
}}"""
    lowered = lower(kernel("ptr addrspace(1) %out", body, rest=rest))
    assert list(launch(load(lowered), "_ZTS4Blur", 1, 1, np.zeros(1, np.int32))[0]) == [21]


def test_a_kernel_may_be_called_0():
    lowered = lower(kernel(name='"0"'))
    assert [item.name for item in lowered.kernels] == ["0"]
    assert 'define spir_kernel void @"0"(' in lowered.text


@pytest.mark.parametrize(
    "options", ["-o out.ll", "-o out.bc", "-o out.bin --device=dg2", "--split -o out", "--print-after-all"]
)
def test_a_symbol_that_is_not_utf8_is_lowered(tmp_path, options):
    source = kernel(name=r'"caf\E9"').encode()
    esimd_lower("-", *options.split(), input=source, cwd=tmp_path)


def test_a_symbol_that_is_not_utf8_is_reported():
    report = esimd_lower("-", "--json", "--device=dg2", input=kernel(name=r'"caf\E9"')).stdout
    assert json.loads(report)["kernels"][0]["name"] == "caf\udce9"
