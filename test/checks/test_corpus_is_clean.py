import pytest

from checks.programs import run_checked
from support.building import CORPUS

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", sorted(set(CORPUS) - {"invoke_simd_scan"}))
def test_no_finding(name):
    done = run_checked(CORPUS[name].link("esimd-c++").executable)
    assert (done.status, done.stdout, done.report["findings"]) == (0, "PASS\n", [])
    assert done.report["checked"]
