"""The installer, against a conda channel and an apt-get that the tests make up. Nothing is downloaded."""

import hashlib
import io
import json
import os
import shlex
import shutil
import subprocess
import sys
import tarfile

import pytest

from esimd_lower._errors import LoweringError
from esimd_lower._tools import install_debian, toolchain
from esimd_lower._tools.install import install_toolchain
from esimd_lower._tools.survey import toolchain_report
from support.building import run

pytestmark = pytest.mark.slow

PLACEHOLDER = "/opt/placeholder-for-the-prefix"


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def make_channel(folder):
    """One package whose icpx prints its version, and holds the prefix that it was installed for."""
    index = {
        "name": "dpcpp_impl_linux-64",
        "version": toolchain.DPCPP_VERSION,
        "build": "0",
        "build_number": 0,
    }
    index |= {"depends": [], "subdir": "linux-64"}
    files = {
        "bin/icpx": f"#!/bin/sh\necho DPC++ {toolchain.DPCPP_VERSION}\n# {PLACEHOLDER}\n",
        "lib/intel-ocl-cpu/libintelocl.so": "",
    }
    info = {
        "info/index.json": json.dumps(index),
        "info/files": "\n".join(files),
        "info/has_prefix": f"{PLACEHOLDER} text bin/icpx",
    }
    package = folder / f"linux-64/{index['name']}-{index['version']}-0.tar.bz2"
    package.parent.mkdir(parents=True)
    with tarfile.open(package, "w:bz2") as archive:
        for name, text in (files | info).items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(text), 0o755
            archive.addfile(member, io.BytesIO(text.encode()))
    index |= {"sha256": hashlib.sha256(package.read_bytes()).hexdigest(), "size": package.stat().st_size}
    for subdir, packages in (("linux-64", {package.name: index}), ("noarch", {})):
        (folder / subdir).mkdir(exist_ok=True)
        (folder / subdir / "repodata.json").write_text(
            json.dumps({"info": {"subdir": subdir}, "packages": packages})
        )


def make_apt(folder, tools):
    """An apt-get that 'downloads' an ocloc, and a dpkg-deb that 'extracts' it."""
    write_script(folder / "tree/usr/bin/ocloc-26.27.1", 'echo 26.27.1 "$@"')
    write_script(folder / "tree/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2", 'shift 2; exec "$@"')
    for library in ("intel-opencl/libigdrcl.so", "libze_intel_gpu.so.1"):
        write_script(folder / "tree/usr/lib/x86_64-linux-gnu" / library, "")
    download = 'for a; do case $a in -oDir::Cache=*) : > "${a#*=}/archives/ocloc.deb";; esac; done'
    write_script(tools / "apt-get", f'case $1 in indextargets) echo "$MIRRORS";; *) {download};; esac')
    write_script(tools / "dpkg-deb", f'{shutil.which("cp")} -r {shlex.quote(str(folder / "tree"))} "$3"')


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """The only folder on the PATH of a machine without a toolchain."""
    folder = tmp_path / "path"
    make_channel(tmp_path / "channel")
    make_apt(tmp_path / "apt", folder)
    write_script(folder / "g++", "echo 'g++ 12.2.0'")
    monkeypatch.setattr(install_debian, "_KEYRING", folder / "g++")
    monkeypatch.delenv("ESIMD_DEBIAN_MIRROR", raising=False)
    monkeypatch.setenv("MIRRORS", "file:/mirror/debian-security/ file:/mirror/debian/")
    monkeypatch.setenv("ESIMD_CONDA_CHANNEL", (tmp_path / "channel").as_uri())
    monkeypatch.setenv("ESIMD_TOOLCHAIN", str(tmp_path / "Zoë's $tool chain"))
    monkeypatch.setenv("PATH", str(folder))
    return folder


def install():
    steps = []
    install_toolchain(steps.append)
    return [step.partition(":")[0] for step in steps if "installing" in step]


def test_all_parts_are_installed_and_run(tools):
    assert install() == ["DPC++", "ocloc", "GPU driver"]
    folder = toolchain.install_folder()
    assert toolchain.icpx().read_text().endswith(f"# {folder}/dpcpp\n")
    assert run(toolchain.ocloc(), "a  b").stdout == "26.27.1 a  b\n"
    assert sorted(os.listdir(folder)) == ["bin", "dpcpp", "driver", "igc"]
    assert os.path.exists((folder / "driver/vendors/intel.icd").read_text().strip())
    report, usable = toolchain_report()
    assert usable
    assert f"2025.3.2       {folder}/dpcpp/bin/icpx" in report
    assert install() == []


@pytest.mark.parametrize(
    ("first", "second", "status", "runs"),
    [
        ("kill -SEGV $$", "exit 0", 0, 2),
        ("kill -ABRT $$", "kill -ABRT $$", -6, 2),
        ("exit 245", "exit 0", 245, 1),
    ],
)
def test_the_installed_ocloc_runs_once_more_after_a_crash(tools, tmp_path, first, second, status, runs):
    mark = shlex.quote(str(tmp_path / "ran"))
    script = f'echo "$1"; [ -e {mark} ] && {second}; : >{mark}; {first}'
    write_script(tmp_path / "apt/tree/usr/bin/ocloc-26.27.1", script)
    install()
    (tmp_path / "ran").unlink(missing_ok=True)  # the installer has asked for its version
    assert run(toolchain.ocloc(), "a  b", status=status).stdout == "a  b\n" * runs


def test_a_part_on_the_path_is_not_installed(tools):
    write_script(tools / "icpx", "")
    assert install() == ["ocloc", "GPU driver"]
    assert not (toolchain.install_folder() / "dpcpp").exists()


@pytest.mark.parametrize("step", ["DPC++: downloading", "ocloc: downloading", "ocloc: unpacking"])
def test_an_interrupted_part_is_absent_and_the_next_run_completes_it(tools, step):
    def interrupt(message):
        if message.startswith(step):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        install_toolchain(interrupt)
    assert toolchain.found(toolchain.icpx if step.startswith("DPC++") else toolchain.ocloc) is None
    assert install()[0] == step.partition(":")[0]
    assert toolchain_report()[1]


def test_parts_that_lost_their_programs_are_replaced(tools):
    install()
    toolchain.icpx().unlink()
    toolchain.ocloc().chmod(0o644)
    assert install() == ["DPC++", "ocloc"]
    assert toolchain_report()[1]


def test_two_installers_at_once_install_once(tools):
    write_script(tools / "ocloc", "echo 26.27")
    script = "from esimd_lower._tools.install import install_toolchain; install_toolchain()"
    both = [
        subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True) for _ in range(2)
    ]
    output = "".join(installer.communicate(timeout=120)[1] for installer in both)
    assert [installer.returncode for installer in both] == [0, 0], output
    assert [output.count(f"{part}: installing into") for part in ("DPC++", "GPU driver")] == [1, 1]


def test_a_channel_without_the_compiler_is_named(tools, tmp_path, monkeypatch):
    monkeypatch.setenv("ESIMD_CONDA_CHANNEL", (tmp_path / "nowhere").as_uri())
    with pytest.raises(LoweringError, match=r"cannot install DPC\+\+ from file://.*nowhere"):
        install()


def test_a_system_without_a_debian_mirror_is_told_what_to_set(tools, monkeypatch):
    monkeypatch.setenv("MIRRORS", "file:/mirror/ubuntu/")
    with pytest.raises(LoweringError, match="set ESIMD_DEBIAN_MIRROR"):
        install()
    monkeypatch.setenv("ESIMD_DEBIAN_MIRROR", "file:/elsewhere/debian")
    assert install() == ["ocloc", "GPU driver"]


def test_the_driver_is_left_out_where_it_cannot_be_had(tools):
    write_script(tools / "ocloc", "echo 26.27")
    (tools / "apt-get").unlink()
    install()
    report, usable = toolchain_report()
    assert usable and "missing: cannot find the GPU driver" in report


def test_the_report_gives_a_remedy_for_each_fault(tools):
    write_script(tools / "ocloc", "echo 22.43.1")
    (tools / "g++").unlink()
    report, usable = toolchain_report()
    assert not usable
    assert "missing: cannot find icpx" in report
    assert "esimd-lower --install-toolchain" in report
    assert "tested with version 26.27" in report
    assert "install your system's g++ package" in report
    write_script(tools / "ocloc", "exit 3")
    assert "does not run: ocloc failed with status 3" in toolchain_report()[0]


def test_the_real_toolchain_is_complete():
    report, usable = toolchain_report()
    assert usable, report


def test_a_failed_download_is_tried_again_and_an_untested_ocloc_is_named(tools, tmp_path):
    failing = f'[ "$1" = indextargets ] || [ -e {tmp_path}/failed ] || {{ : > {tmp_path}/failed; exit 100; }}'
    write_script(tools / "apt-get", f"{failing}\n{(tools / 'apt-get').read_text()}")
    write_script(tmp_path / "apt/tree/usr/bin/ocloc-26.27.1", "echo 27.1.5")
    install_toolchain((steps := []).append)
    assert sum("trying again" in step for step in steps) == 1
    assert any(step.startswith("ocloc: this is version 27.1") for step in steps)


def test_the_hosts_apt_preferences_and_hooks_are_ignored(tmp_path, monkeypatch):
    """With the real APT, and a mirror in a folder."""
    (tmp_path / "package/DEBIAN").mkdir(parents=True)
    (index := tmp_path / "mirror/dists/sid/main/binary-amd64/Packages").parent.mkdir(parents=True)
    control = "Package: wanted\nVersion: 1\nArchitecture: amd64\nMaintainer: none\nDescription: none\n"
    (tmp_path / "package/DEBIAN/control").write_text(control)
    run("dpkg-deb", "--build", tmp_path / "package", package := tmp_path / "mirror/wanted.deb")

    def digest(path):
        return hashlib.sha256(path.read_bytes()).hexdigest()

    index.write_text(
        f"{control}Filename: wanted.deb\nSize: {package.stat().st_size}\nSHA256: {digest(package)}\n"
    )
    (tmp_path / "mirror/dists/sid/Release").write_text(
        "Suite: unstable\nCodename: sid\nDate: Mon, 01 Jan 2024 00:00:00 UTC\nArchitectures: amd64\n"
        f"Components: main\nSHA256:\n {digest(index)} {index.stat().st_size} main/binary-amd64/Packages\n"
    )
    (tmp_path / "pins").write_text("Package: *\nPin: release a=unstable\nPin-Priority: -1\n")
    (tmp_path / "apt.conf").write_text(
        f'Dir::Etc::preferences "{tmp_path}/pins"; APT::Default-Release "bookworm";\n'
        f'APT::Update::Post-Invoke {{"touch {tmp_path}/hook";}};\n'
        'Acquire::AllowInsecureRepositories "true"; APT::Get::AllowUnauthenticated "true";\n'
    )
    monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))
    monkeypatch.setenv("ESIMD_DEBIAN_MIRROR", f"copy:{tmp_path}/mirror")
    fetched = install_debian._download(["wanted"], tmp_path / "state", lambda _: None)
    assert [path.name for path in fetched] == ["wanted_1_amd64.deb"] and not (tmp_path / "hook").exists()
