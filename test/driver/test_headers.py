"""A build with precompiled headers is the same as a plain one."""

import os
import re
import signal
import subprocess
import time

import pytest

from esimd_lower._driver.headers.prefix import prefix_of
from esimd_lower._driver.plan import Command
from esimd_lower._tools import toolchain
from support.building import command, run, wait_for_headers
from support.images import embedded_images

pytestmark = pytest.mark.slow

INCLUDES = "#include <sycl/sycl.hpp>\n#include <sycl/ext/intel/esimd.hpp>\n#include <torch/extra.h>\n"
EXTRA = """\
#pragma once
inline int bonus() { return 1; }
inline int checked(int n) { if (n > 9) throw n; return n; }
"""
PROGRAM = """
using namespace sycl::ext::intel::esimd;
sycl::ext::oneapi::experimental::device_global<int> counter;
constexpr sycl::specialization_id<int> factor(2);
int main() {
  sycl::queue queue;
  int *numbers = sycl::malloc_shared<int>(16, queue);
  const int three = 3;
  queue.copy(&three, counter).wait();
  queue.submit([&](sycl::handler &commands) {
    commands.set_specialization_constant<factor>(5);
    commands.single_task<class Plain>([=](sycl::kernel_handler kernel) {
      numbers[0] = counter * kernel.get_specialization_constant<factor>() + bonus();
    });
  }).wait();
  queue.single_task<class Doubles>([=]() SYCL_ESIMD_KERNEL {
    numbers[1] = simd<double, 4>(numbers[0] * 0.5)[1];
  }).wait();
  queue.single_task<class Ints>([=]() SYCL_ESIMD_KERNEL {
    numbers[2] = simd<int, 4>(numbers[1], 1)[3];
  }).wait();
  std::printf("%d %d\\n", numbers[0], numbers[2]);
}
"""
CALLING = "int main() {{ sycl::queue().single_task([p = (int *)nullptr] {{ *p = {}; }}); }}\n"


class Project:
    def __init__(self, folder):
        self.folder, self.extra = folder, folder / "library/torch/extra.h"
        self.extra.parent.mkdir(parents=True)
        (folder / "own").mkdir()
        (folder / "library/torch/all.h").touch()
        self.extra.write_text(EXTRA)
        self.environment = os.environ | {"XDG_CACHE_HOME": str(folder / "cache"), "ESIMD_NO_HEADER_CACHE": ""}
        self.flags = ["-O2", f"-I{folder / 'own'}", "-isystem", folder / "library"]

    def build(self, text, *options, name="main", driver=None, **more):
        (self.folder / f"{name}.cpp").write_text(text)
        words = *(driver or [command("esimd-c++")]), *self.flags, *options, f"{name}.cpp", "-o", name
        return run(*words, cwd=self.folder, env=self.environment | more.pop("env", {}), **more)

    def output(self, name="main"):
        return run(command("esimd-run"), self.folder / name).stdout

    def headers(self):
        return list(self.folder.glob("cache/esimd-lower/headers/*/prefix.pch"))


def uses_headers(done):
    return "esimd-c++: using precompiled headers for main.cpp" in done.stderr


def warmed(project, start=INCLUDES):
    assert not uses_headers(project.build(start + PROGRAM, "--esimd-verbose"))
    wait_for_headers(project.folder / "cache")
    return project


@pytest.fixture(scope="module")
def warm(tmp_path_factory):
    return warmed(Project(tmp_path_factory.mktemp("headers")))


def test_images_dependencies_and_results_are_the_same(warm):
    """The aspects make three images; the integration header and its footer give the result."""
    found = []
    for options in ([], ["--esimd-no-header-cache"]):
        assert uses_headers(warm.build(INCLUDES + PROGRAM, "--esimd-verbose", "-MD", "-MP", *options)) == (
            not options
        )
        assert warm.output() == "16 11\n"
        images = [re.sub(rb"uid[0-9a-f]{16}", b"", image) for image in embedded_images(warm.folder / "main")]
        words = (warm.folder / "main.d").read_text().replace("\\\n", "").split()
        assert words[:2] == ["main:", "main.cpp"]
        found.append((sorted(map(len, images)), sorted(words)))
    assert found[0] == found[1] and len(found[0][0]) == 3


@pytest.mark.parametrize(
    ("rest", "status", "words"),
    [
        (CALLING.format("checked(*p)"), 1, "SYCL kernel cannot use exceptions"),
        (
            "int main() { sycl::queue().single_task([s = std::string()] { (void)s; }); }\n",
            1,
            "not device copyable",
        ),
        ("int main() { sycl::default_selector old; }\n", 0, "is deprecated"),
        ("int missing();\nint main() { return missing(); }\n", 1, "undefined reference"),
    ],
)
def test_diagnostics_are_those_of_icpx(warm, rest, status, words):
    said = [
        re.sub(r"/tmp/\S*icpx-\S*", "", warm.build(INCLUDES + rest, driver=driver, status=status).stderr)
        for driver in (None, [toolchain.icpx(), "-fsycl"])
    ]
    assert words in said[0] and said[0] == said[1]


def test_two_builds_at_once_and_one_that_is_killed(warm):
    def start(name):
        (warm.folder / f"{name}.cpp").write_text(INCLUDES + PROGRAM)
        words = map(str, [command("esimd-c++"), *warm.flags, f"{name}.cpp", "-o", name])
        return subprocess.Popen(words, cwd=warm.folder, env=warm.environment | {"TMPDIR": str(warm.folder)})

    first, second, killed = map(start, ("first", "second", "killed"))
    time.sleep(0.7)
    killed.kill()
    assert [build.wait() for build in (first, second, killed)] == [0, 0, -signal.SIGKILL]
    assert warm.output("first") == warm.output("second") == "16 11\n"


def test_what_outdates_them(tmp_path):
    project = warmed(Project(tmp_path))
    assert len(project.headers()) == 2
    project.environment["ESIMD_CACHE_MIB"] = "255"  # too small for new ones

    def result(start=INCLUDES, *options):
        done = project.build(start + PROGRAM, "--esimd-verbose", *options)
        return uses_headers(done), project.output().split()[0]

    assert result(INCLUDES, "-Dbonus=other") == result("#define bonus other\n" + INCLUDES) == (False, "16")
    rival = tmp_path / "own/torch/extra.h"
    rival.parent.mkdir()
    rival.write_text(EXTRA.replace("return 1", "return 2"))
    assert result() == (False, "17")
    rival.unlink()
    rival.parent.rmdir()
    assert result() == (True, "16")
    for header in project.headers():
        os.truncate(header, 1000)
    assert result() == (False, "16")


def test_a_preloaded_library_that_is_gone_does_not_spoil_them(tmp_path):
    project, library = Project(tmp_path), tmp_path / "passing.so"
    run("g++", "-shared", "-x", "c++", os.devnull, "-o", library)
    project.build(INCLUDES + PROGRAM, env={"LD_PRELOAD": str(library)})
    library.unlink()
    wait_for_headers(tmp_path / "cache")
    assert uses_headers(project.build(INCLUDES + PROGRAM, "--esimd-verbose"))


def test_an_edited_header_with_a_device_global_is_compiled_plainly(tmp_path):
    project = warmed(Project(tmp_path))
    declaration = "sycl::ext::oneapi::experimental::device_global<int> counter;\n"
    project.extra.write_text(EXTRA.replace("return 1", "return 4") + "inline " + declaration)
    for _ in range(2):
        done = project.build(INCLUDES + PROGRAM.replace(declaration, ""), "--esimd-verbose")
        assert (uses_headers(done), project.output()) == (False, "19 12\n")
        wait_for_headers(tmp_path / "cache")


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (
            "\ufeff// a\r\n/* b */\r\n#include <vector> // c\r\n\r\n# include <map>\r\nint x;",
            ["<vector>", "<map>"],
        ),
        ("#define A 1\n#include <vector>\n#define B\n#include <map>\n", ["A 1", "<vector>"]),
        ('#include "only_includes.h"\n#include <map>\n', ["<vector>", "<map>"]),
        ('#include "has_code.h"\n#include <map>\n', ["<vector>"]),
        ("#include <vector>\n#include <third/party.h>\n#include <map>\n", ["<vector>"]),
        ("#ifdef A\n#include <vector>\n#endif\n", []),
        ("// a comment goes on \\\n#include <vector>\n", []),
        ("#pragma pack(1)\n#include <vector>\n", []),
    ],
)
def test_where_the_prefix_ends(tmp_path, text, lines):
    (tmp_path / "system/third").mkdir(parents=True)
    for name in ("vector", "map", "third/party.h"):
        (tmp_path / "system" / name).touch()
    (tmp_path / "only_includes.h").write_text("#pragma once\n#include <vector>\n")
    (tmp_path / "has_code.h").write_text(
        "#ifndef HAS_CODE_H\n#define HAS_CODE_H\n#include <vector>\nint x;\n#endif\n"
    )
    (tmp_path / "a.cpp").write_bytes(text.encode())
    found = prefix_of(
        Command(["clang", "-cc1", "-internal-isystem", f"{tmp_path}/system", f"{tmp_path}/a.cpp"])
    )
    assert [line.text.partition(" ")[2] for line in found.lines] == lines
