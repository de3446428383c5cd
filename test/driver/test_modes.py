"""Every way of calling icpx works with esimd-c++, and this project does the lowering in each."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from driver.helpers import INPUTS, SLIM, SURFACES, cxx, steps
from esimd_lower._tools import toolchain
from support.building import compile_object, run
from support.images import embedded_images, embedded_kernels, vector_kernels

pytestmark = pytest.mark.slow

FIRST, SECOND = INPUTS / "first.cpp", INPUTS / "second.cpp"
BOTH = [*SLIM, "-DWITH_SECOND", FIRST, SECOND]
TWICE, COPY, PLAIN = "_ZTS5Twice", "_ZTS4Copy", "_ZTS5Plain"


def link(folder, *arguments, **options):
    return cxx("--esimd-verbose", *arguments, "-o", "program", folder=folder, **options)


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    """first.o from esimd-c++, and second.o from plain icpx."""
    folder = tmp_path_factory.mktemp("objects")
    flags = [*SLIM, "-DWITH_SECOND", "-fPIC", "-Wall", "-Werror", "-c"]
    assert cxx(*flags, FIRST, folder=folder).stderr == ""
    run(toolchain.icpx(), "-fsycl", *flags, SECOND, cwd=folder)
    return folder / "first.o", folder / "second.o"


@pytest.mark.parametrize("flags", ["-O2", "-O0", "-g", "-O2 -g", "-fsycl -fsycl-max-parallel-link-jobs=2"])
def test_compile_and_link_several_sources(tmp_path, flags):
    assert steps(link(tmp_path, *BOTH, *flags.split()), "lowering") == ["Copy", "Twice"]
    assert vector_kernels(tmp_path / "program") == [COPY, TWICE]
    assert PLAIN in embedded_kernels(tmp_path / "program")
    assert any(b"first.cpp" in image for image in embedded_images(tmp_path / "program")) == ("-g" in flags)


@pytest.mark.parametrize(("mode", "images"), [("off", 2), ("auto", 3), ("per_source", 3), ("per_kernel", 3)])
def test_every_split_mode(tmp_path, objects, mode, images):
    assert steps(link(tmp_path, *objects, f"-fsycl-device-code-split={mode}"), "lowering") == [
        "Copy",
        "Twice",
    ]
    assert vector_kernels(tmp_path / "program") == [COPY, TWICE]
    assert len(embedded_images(tmp_path / "program")) == images


def test_a_mixed_image_keeps_its_ordinary_side(tmp_path, objects):
    link(tmp_path, *objects, "-fno-sycl-device-code-split-esimd", "-fsycl-device-code-split=off")
    assert len(embedded_images(tmp_path / "program")) == 1
    assert vector_kernels(tmp_path / "program") == [COPY, TWICE]
    assert embedded_kernels(tmp_path / "program")[PLAIN].mentions("factor")


@pytest.mark.parametrize("split", [True, False])
def test_noinline_is_honoured_only_in_unsplit_images(tmp_path, objects, split):
    link(tmp_path, *objects, *([] if split else ["-fno-sycl-device-code-split-esimd"]))
    assert embedded_kernels(tmp_path / "program")[TWICE].mentions("factor") != split


@pytest.mark.parametrize(
    ("flags", "expected"), [([], "ptr addrspace(1)"), ([SURFACES], "BufferSurfaceINTEL")]
)
def test_the_memory_mode_follows_the_flags(tmp_path, flags, expected):
    link(tmp_path, *SLIM, FIRST, *flags)
    buffer, pointer = embedded_kernels(tmp_path / "program")[TWICE].parameters
    assert expected in buffer.type
    assert pointer.type == "ptr addrspace(1)"


def test_a_link_that_contradicts_the_memory_mode_is_refused(tmp_path):
    done = link(tmp_path, compile_object(FIRST, *SLIM, SURFACES), status=1)
    assert "first.cpp: error: in kernel 'Twice'" in done.stderr
    assert f"give {SURFACES} to every compile and to the link" in done.stderr


def test_a_static_library(tmp_path, objects):
    run("ar", "rcs", tmp_path / "libsecond.a", objects[1])
    link(tmp_path, objects[0], "-L.", "-lsecond")
    assert vector_kernels(tmp_path / "program") == [COPY, TWICE]


def test_a_shared_library(tmp_path, objects):
    cxx("-shared", objects[1], "-o", "libsecond.so", folder=tmp_path)
    link(tmp_path, objects[0], "-L.", "-lsecond")
    assert vector_kernels(tmp_path / "libsecond.so") == [COPY]
    assert vector_kernels(tmp_path / "program") == [TWICE]


def test_the_saved_offload_code_is_what_the_program_holds(tmp_path, objects):
    (tmp_path / "code").mkdir()
    link(tmp_path, *objects, "-save-offload-code=code")
    saved = {path.read_bytes() for path in (tmp_path / "code").glob("*.spv")}
    assert saved == set(embedded_images(tmp_path / "program"))


def test_response_files_and_odd_paths(tmp_path):
    folder = tmp_path / 'Zoë\'s "odd" $dir'
    folder.mkdir()
    (tmp_path / "tëmp 'files'").mkdir()
    shutil.copy(FIRST, folder / "a b.cpp")
    (folder / "inner file").write_text("--esimd-verbose  \r\n'a b.cpp'\r\n", "utf-16", newline="")
    padding = "".join(f"-DUNUSED_{n}\n" for n in range(8000))  # more than fits a command line
    (folder / "flags").write_text(f"{padding}@inner\\ file -o ../naïve\n", "utf-8-sig")
    done = cxx(*SLIM, "@flags", folder=folder, env={"TMPDIR": str(tmp_path / "tëmp 'files'")})
    assert steps(done, "lowering") == ["Twice"]
    assert vector_kernels(tmp_path / "naïve") == [TWICE]


def without_toolchain_on_path(folder):
    """As after `esimd-lower --install-toolchain`: nothing set, and the tools only in the install folder."""
    (folder / "toolchain/bin").mkdir(parents=True)
    (folder / "toolchain/dpcpp").symlink_to(toolchain.dpcpp_root())
    (folder / "toolchain/bin/ocloc").symlink_to(toolchain.ocloc())
    path = [
        entry
        for entry in os.get_exec_path()
        if not any(shutil.which(t, path=entry) for t in ("icpx", "ocloc"))
    ]
    return {
        "ESIMD_TOOLCHAIN": str(folder / "toolchain"),
        "PATH": os.pathsep.join(path),
        "LD_LIBRARY_PATH": "",
    }


def test_ahead_of_time_for_several_targets(tmp_path):
    environment = without_toolchain_on_path(tmp_path)
    done = link(
        tmp_path, *SLIM, FIRST, "-fsycl-targets=intel_gpu_dg2_g10,intel_gpu_pvc,spir64", env=environment
    )
    assert steps(done, "lowering") == 3 * ["Twice"]
    binaries = [image for image in embedded_images(tmp_path / "program") if b".ze_info" in image]
    assert sum(f".text.{TWICE}".encode() in image for image in binaries) == 2
    run(tmp_path / "program", env=environment)  # it finds libsycl


@pytest.mark.parametrize(
    "target", [["-fsycl-targets=intel_gpu_tgllp"], ["-fsycl-targets=spir64_gen", "-Xs", "-device tgllp"]]
)
def test_a_known_device_is_checked(tmp_path, target):
    done = link(tmp_path, *BOTH, "-DSLM_BYTES=100000", *target, status=1)
    assert "second.cpp: error: in kernel 'Copy'" in done.stderr
    assert "tgllp" in done.stderr
    assert "ocloc" not in done.stderr


def test_a_lowering_error_is_an_ordinary_compiler_error(tmp_path):
    done = link(tmp_path, *BOTH, "-O2", "-g", "-DSLM_BYTES=32", "-DSLM_AGAIN", status=1)
    assert "second.cpp:11: error: in kernel 'Copy': " in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "program").exists()


def test_the_status_and_output_of_icpx_pass_through(tmp_path):
    assert cxx("--version", folder=tmp_path).stdout == run(toolchain.icpx(), "--version").stdout
    assert "no such file or directory: 'absent.cpp'" in cxx("absent.cpp", folder=tmp_path, status=1).stderr
    assert "--esimd-kernels=DIR" in cxx("--help", folder=tmp_path).stdout
    assert "unknown option '--esimd-kernel=x'" in cxx("--esimd-kernel=x", folder=tmp_path, status=2).stderr


def test_the_new_offload_driver_is_refused_however_it_is_chosen(tmp_path):
    refusal = "error: --offload-new-driver is not supported"
    assert refusal in cxx(*SLIM, FIRST, "-c", "--offload-new-driver", folder=tmp_path, status=2).stderr
    (tmp_path / "new.cfg").write_text("--offload-new-driver")
    assert refusal in link(tmp_path, *SLIM, FIRST, "--config=./new.cfg", status=1).stderr
    link(tmp_path, *SLIM, FIRST, "--offload-new-driver", "--no-offload-new-driver")


def test_a_folder_of_tools_from_the_user_does_not_displace_the_lowering(tmp_path, objects):
    tools = toolchain.dpcpp_tool("sycl-post-link").parent
    assert steps(link(tmp_path, "-B", tools, *objects), "lowering") == ["Copy", "Twice"]


def test_parallel_links_share_a_cache_and_a_folder_of_kernels(tmp_path, objects):
    def build(name):
        cxx(*objects, "--esimd-kernels=kernels", "-o", name, folder=tmp_path)
        return tuple(embedded_images(tmp_path / name))

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(build, "abcd"))) == 1
    assert vector_kernels(tmp_path / "a") == [COPY, TWICE]
    assert steps(link(tmp_path, *objects, "--esimd-kernels=kernels"), "lowering") == []
