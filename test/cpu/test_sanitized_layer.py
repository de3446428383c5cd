"""The layer's C under AddressSanitizer."""

import pytest

from cpu.running import FEATURES, ONE_IMAGE, SURFACES
from esimd_lower._cpu.activation import environment
from esimd_lower._cpu.library import compile_layer
from esimd_lower._cpu.request import Check
from esimd_lower._tools import toolchain
from support.building import run


@pytest.fixture(scope="module")
def sanitized(tmp_path_factory):
    """Runs a case with the sanitized layer."""
    folder = tmp_path_factory.mktemp("sanitized")
    compile_layer(folder / "layer.so", ["-O1", "-fsanitize=address,undefined", "-shared-libsan"])
    runtime = next(toolchain.dpcpp_root().glob("lib/clang/*/lib/*/libclang_rt.asan*.so"))

    def run_case(program, case, check, status):
        variables = environment(folder / "layer.so", folder, check, None) | {
            "LD_PRELOAD": str(runtime),
            # SYCL and the CPU runtime never free some things, and mix their allocators.
            "ASAN_OPTIONS": "detect_leaks=0:alloc_dealloc_mismatch=0:new_delete_type_mismatch=0",
        }
        done = run(program.executable(), case, env=variables, status=status)
        assert "Sanitizer" not in done.stderr
        assert "runtime error" not in done.stderr
        return done

    return run_case


@pytest.mark.parametrize(
    ("program", "case", "check"),
    [
        (FEATURES, "threads", Check.NOTHING),
        (FEATURES, "threads", Check.RACES),
        (FEATURES, "specialization_constants", Check.NOTHING),
        (FEATURES, "compile_and_link", Check.NOTHING),
        (FEATURES, "local_accessors", Check.NOTHING),
        (ONE_IMAGE, "caught_refusal", Check.NOTHING),
        (SURFACES, "sub_buffer", Check.NOTHING),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_clean_run(sanitized, program, case, check):
    assert sanitized(program, case, check, status=0).stdout == "PASS\n"


@pytest.mark.parametrize("case", ["assertion", "deadlock"])
def test_storing_a_finding(sanitized, case):
    assert "PASS" not in sanitized(ONE_IMAGE, case, Check.NOTHING, status=1).stdout
