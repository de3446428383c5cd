"""Installed outside the checkout, from a wheel and from a git URL alike, everything works."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from support.building import CORPUS, ROOT, run

pytestmark = pytest.mark.slow

SOURCES = ("pyproject.toml", "README.md", ".gitignore", "esimd_lower", "runtime", "include")
KERNEL = """
#include <sycl/slim.hpp>
void f(sycl::handler &commands, int *out) {
  commands.single_task<class Fill>([=]() SYCL_ESIMD_KERNEL { *out = 42; });
}
"""
LAUNCH = """
import esimd_runtime, numpy, sys
out = numpy.zeros(1, "i4")
esimd_runtime.build("kernel.cpp", sys.argv[1:], check=True)["Fill"].launch(1, out)
print(out[0])
"""


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The work tree's sources as one commit, so that changes not yet committed are tested too."""
    folder = tmp_path_factory.mktemp("repository")
    for name in SOURCES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Sources"]):
        run("git", *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("an environment")
    run(sys.executable, "-m", "venv", folder)
    return folder


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_package(origin, repository, environment, tmp_path):
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    variables["XDG_CACHE_HOME"] = str(tmp_path / "cache")

    def installed(program, *arguments):
        return run(environment / "bin" / program, *arguments, cwd=tmp_path, env=variables).stdout

    def pip(*arguments):
        run(environment / "bin/python", "-m", "pip", *arguments, cwd=tmp_path)

    if origin == "wheel":
        pip("wheel", "--no-deps", repository)
    pip("uninstall", "--yes", "esimd-lower")
    pip(
        "install",
        "--no-compile",
        *(tmp_path.glob("*.whl") if origin == "wheel" else [f"git+{repository.as_uri()}"]),
    )

    headers = Path(installed("esimd-lower", "--print-include-dir").rstrip("\n"))
    assert headers.is_relative_to(environment.resolve())
    assert sorted(os.listdir(headers / "sycl")) == sorted(os.listdir(repository / "include/sycl"))
    assert "CPU runtime" in installed("esimd-lower", "--show-toolchain")

    (tmp_path / "kernel.cpp").write_text(KERNEL)
    front_end = ["-fsycl-device-only", "-Xclang", "-fsycl-int-header=kernel.h"]
    installed("esimd-c++", "-isystem", headers, *front_end, "kernel.cpp", "-o", "kernel.bc")
    assert "!genx.kernels" in installed("esimd-lower", "kernel.bc", "-o", "-")
    assert json.loads(installed("python", "-m", "esimd_runtime", "kernel.h"))[0]["is_esimd"]
    assert installed("python", "-c", LAUNCH, "-isystem", headers) == "42\n"

    program = CORPUS["slm_reduction"]
    installed("esimd-c++", *program.flags, program.object(), "-o", "program")
    assert "PASS" in installed("esimd-run", "--check", "./program")
    installed("esimd-inspect", "program", "--html=page.html")
    assert "drawPlot" in (tmp_path / "page.html").read_text()
