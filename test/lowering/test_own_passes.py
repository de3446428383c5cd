"""The options for compiler engineers: passes of one's own, printing, stopping, and SPIR-V as input."""

import re

import pytest

from esimd_lower import LoweringError, default_passes, lower
from esimd_lower._tools import spirv
from esimd_lower.passes import order
from lowering.snippets import kernel, mangle, with_line
from support import backend
from support.building import CORPUS, ROOT, command, run

LOAD = mangle("lsc_load_stateless", "i", 0, 0, 1, 0, 3, 1, 1, 16)
SOURCE = with_line(
    kernel(
        "ptr addrspace(1) %p, <16 x i64> %at, <16 x i16> %m",
        f"%r = call <16 x i32> @{LOAD}(<16 x i16> %m, <16 x i64> %at) ; here\n"
        "store <16 x i32> %r, ptr addrspace(1) %p",
        rest=f"declare <16 x i32> @{LOAD}(<16 x i16>, <16 x i64>)",
    ),
    12,
)


def esimd_lower(*arguments, status=0):
    return run(command("esimd-lower"), "-", *arguments, input=SOURCE, status=status)


def dumps(text):
    return re.findall(r"IR Dump (\w+ \S+)", text)


def test_the_example_pass():
    done = esimd_lower("--load-pass", ROOT / "examples/passes/stream_loads.py", "--print-changed=diff")
    assert "blur.cpp:12: this load now streams" in done.stderr
    assert re.search(r"After stream-loads \*\*\*\n(.*\n)+\+.*i8 0, i8 5, i8 2, ", done.stderr)
    assert "i8 0, i8 5, i8 2, " in done.stdout


def test_a_pass_runs_where_it_asks_or_where_it_is_listed(tmp_path):
    (tmp_path / "my_pass.py").write_text("AFTER = 'drop-hints'\ndef run(module): pass")
    options = "--load-pass", tmp_path / "my_pass.py", "--print-before-all"
    ran = dumps(esimd_lower(*options, "--stop-after=my-pass").stderr)
    assert ran[-2:] == ["Before drop-hints", "Before my-pass"]
    assert dumps(esimd_lower(*options, "--passes=my-pass,clean-up").stderr) == [
        "Before my-pass",
        "Before clean-up",
    ]


def test_printing_and_stopping():
    done = esimd_lower("--stop-after=drop-hints", "--print-before=drop-hints")
    assert LOAD in done.stdout and dumps(done.stderr) == ["Before drop-hints"]
    changed = dumps(esimd_lower("--print-changed").stderr)
    assert "After lower-intrinsics" in changed and "After lay-out-slm" not in changed
    assert "not among the passes" in esimd_lower("--stop-after=adapt-for-spirv", status=1).stderr
    assert "unknown pass 'nothing'" in esimd_lower("--print-before=nothing", status=2).stderr


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "defines no function run"),
        ("def run(module)", "SyntaxError"),
        ("def run(module):\n    1 / 0", r"line 2, in run\n(.*\n)+ZeroDivisionError"),
        ("def run(module): module.calls('load')", "unknown intrinsic 'load'"),
        (
            "def run(module): (call := module.calls()[0])[call.operands[0]] = 1 << 70",
            r"does not fit '\w+', which has \d+ bits",
        ),
        ("AFTER = 'x'\ndef run(module): pass", "AFTER in .* names 'x'"),
        (
            "def run(module): module.calls()[0].erase()",
            "pass 'own' left IR that is not valid(.*\n)+.*store <16 x i32>",
        ),
    ],
)
def test_a_faulty_pass_is_named(tmp_path, text, problem):
    (tmp_path / "own.py").write_text(text)
    printed = esimd_lower("--load-pass", tmp_path / "own.py", status=1).stderr
    assert re.search(problem, printed) and "internal error" not in printed


def test_a_built_in_pass_that_leaves_invalid_ir_is_named(monkeypatch):
    def check_device(module, options):
        (first, *_) = module.listing.kernels()[0].blocks[0].instructions
        first.set_text(f"{first.result} = freeze {first.value}")

    monkeypatch.setitem(order.BY_NAME, "check-device", check_device)
    with pytest.raises(LoweringError, match=r"pass 'check-device' left IR that is not valid.*\n.*freeze"):
        lower(SOURCE, passes=default_passes())


@pytest.mark.slow
@pytest.mark.parametrize("driver", ["icpx", "esimd-c++"])
@pytest.mark.parametrize("name", ["mixed_arguments", "histogram", "named_barriers"])
def test_spirv_gives_the_same_gpu_code_again(name, driver):
    program, kernels = CORPUS[name], 0
    for image in program.link(driver).images:
        module = lower(image)
        if module.kernels:
            before = backend.compile_spirv(image.read_bytes(), program.device)
            backend.compare(backend.compile_spirv(lower(module.text).spirv(), program.device), before)
            kernels += len(module.kernels)
    assert kernels >= len(lower(program.device_ir()).kernels) > 0


@pytest.mark.slow
def test_spirv_is_held_to_the_device_and_must_be_whole_and_lowered():
    data = lower(SOURCE).spirv()
    with pytest.raises(LoweringError, match="which tgllp lacks"):
        lower(data, device="tgllp")
    with pytest.raises(LoweringError, match="cut off"):
        lower(data[:200])
    with pytest.raises(LoweringError, match="made before lowering"):
        lower(spirv.translate(lower(SOURCE, passes=[]).bitcode()))
