"""The lit tests, so that one command runs everything. Their folders' names start with a capital."""

import os
import re

import pytest

from esimd_lower import default_passes
from esimd_lower._cpu.pipeline import BY_NAME
from support.building import ROOT, command, run

TESTS = sorted(path for folder in ROOT.glob("test/[A-Z]*") for path in folder.iterdir() if path.is_file())


def _case(path):
    marks = [pytest.mark.slow] if path.suffix == ".cpp" else []
    return pytest.param(path, id=f"{path.parent.name}/{path.name}", marks=marks)


@pytest.mark.parametrize("path", [_case(path) for path in TESTS])
def test_lit(path, tmp_path):
    done = run(command("lit"), "-v", path, env=os.environ | {"ESIMD_LIT_OUTPUT": str(tmp_path)}, status=None)
    assert done.returncode == 0 and "PASS:" in done.stdout, done.stdout + done.stderr
    # This FileCheck accepts a prefix that no line uses, which would check nothing.
    text = path.read_text()
    for prefix in ",".join(re.findall(r"--check-prefix(?:es)?[= ](\S+)", text)).split(","):
        assert not prefix or re.search(rf"\b{prefix}(-[A-Z]+)?:", text), prefix


def test_every_pass_has_a_lit_test():
    assert set(default_passes()) <= {path.stem for path in TESTS if path.parent.name == "SYCLLowerIR"}
    commands = "".join(path.read_text() for path in TESTS if path.parent.name == "Translation")
    assert set(BY_NAME) == set(",".join(re.findall(r"--passes=(\S+)", commands)).split(","))
