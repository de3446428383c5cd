"""The layer's C under AddressSanitizer. `scripts/sanitize` goes further."""

import pytest

from cpu.running import FEATURES, ONE_IMAGE, SURFACES
from cpu.sanitizing.layer import SanitizedLayer
from esimd_lower._native.abi import Check

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def sanitized(tmp_path_factory):
    return SanitizedLayer("asan", tmp_path_factory.mktemp("sanitized")).run_program


@pytest.mark.parametrize(
    ("program", "case", "check"),
    [
        (FEATURES, "threads", Check.NOTHING),
        (FEATURES, "threads", Check.named("races")),
        (FEATURES, "specialization_constants", Check.NOTHING),
        (FEATURES, "compile_and_link", Check.NOTHING),
        (FEATURES, "local_accessors", Check.NOTHING),
        (ONE_IMAGE, "caught_refusal", Check.NOTHING),
        (SURFACES, "sub_buffer", Check.NOTHING),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_clean_run(sanitized, program, case, check):
    assert sanitized(program.executable(), case, check=check, status=0).stdout == "PASS\n"


@pytest.mark.parametrize("case", ["assertion", "deadlock"])
def test_storing_a_finding(sanitized, case):
    assert "PASS" not in sanitized(ONE_IMAGE.executable(), case, check=Check.NOTHING, status=1).stdout
