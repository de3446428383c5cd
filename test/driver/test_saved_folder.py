"""The folder of saved kernels: names stay text, and no hand edit is ever lost."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from esimd_lower._driver.saved import Kernel, save_kernels, update_folder
from esimd_lower._errors import LoweringError, LoweringWarning

BLUR = Kernel("_ZTS4Blur", "Blur", "define void @blur() {\n  ret void ; naïve\n}\n")
SCAN = Kernel("_ZTS4Scan", "Scan", "define void @scan() {\n  ret void\n}\n")


def files(folder):
    index = json.loads((folder / "index.json").read_text())
    assert index["version"] == 1
    return {entry["name"]: folder / entry["file"] for entry in index["kernels"]}


def stamps(folder):
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.iterdir()}


def edit(path):
    path.write_text(path.read_text() + "; tuned\n")


def test_only_changed_files_are_rewritten(tmp_path):
    save_kernels(tmp_path, [BLUR, SCAN], complete=True)
    before = stamps(tmp_path)
    save_kernels(tmp_path, [SCAN._replace(text="; new\n"), BLUR], complete=True)
    assert [name for name, _ in stamps(tmp_path).items() - before.items()] == [files(tmp_path)["Scan"].name]
    assert files(tmp_path)["Scan"].read_text().endswith("\n; new\n")


def test_any_name_gives_a_safe_file_of_its_own(tmp_path):
    names = [
        "../../up",
        "/abs",
        "a b",
        "a'b",
        'a"b',
        "a\nb",
        "Größe",
        "核",
        "-rf",
        ".",
        "",
        "x" * 5000,
        "index",
    ]
    folder = tmp_path / "deep/kernels"
    save_kernels(folder, [Kernel(name, name, f"; {n}\n") for n, name in enumerate(names)], complete=True)
    saved = files(folder)
    assert [saved[name].read_text().splitlines()[1] for name in names] == [
        f"; {n}" for n in range(len(names))
    ]
    assert all(re.fullmatch(r"\w[-\w]{1,100}\.ll", path.name, re.ASCII) for path in saved.values())
    assert {path.parent for path in tmp_path.rglob("*") if path.is_file()} == {folder}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\r\n", " \t\n"])
def test_saving_in_an_editor_is_no_edit(tmp_path, encoding, line_end):
    save_kernels(tmp_path, [BLUR], complete=True)
    for path in (files(tmp_path)["Blur"], tmp_path / "index.json"):
        path.write_bytes(path.read_text().rstrip().replace("\n", line_end).encode(encoding))
    assert update_folder(tmp_path, [BLUR], complete=True) == []


def test_an_edit_is_kept_and_known_to_be_outdated(tmp_path):
    save_kernels(tmp_path, [BLUR], complete=True)
    path = files(tmp_path)["Blur"]
    edit(path)
    assert update_folder(tmp_path, [BLUR], complete=True) == [(BLUR.symbol, path, False)]
    assert update_folder(tmp_path, [BLUR._replace(text="; new\n")], complete=True) == [
        (BLUR.symbol, path, True)
    ]
    with pytest.warns(LoweringWarning, match="edited by hand"):
        save_kernels(tmp_path, [BLUR], complete=True)
    assert path.read_text().endswith("; tuned\n")


def test_a_file_without_its_first_line_counts_as_edited(tmp_path):
    save_kernels(tmp_path, [BLUR], complete=True)
    files(tmp_path)["Blur"].write_text("; rewritten by a tool\n")
    assert [edited.symbol for edited in update_folder(tmp_path, [BLUR], complete=True)] == [BLUR.symbol]


def test_files_of_kernels_that_are_gone_are_removed_unless_edited(tmp_path):
    save_kernels(tmp_path, [BLUR, SCAN], complete=True)
    edit(files(tmp_path)["Blur"])
    save_kernels(tmp_path, [], complete=False)
    assert list(files(tmp_path)) == ["Blur", "Scan"]
    save_kernels(tmp_path, [], complete=True)
    assert list(files(tmp_path)) == ["Blur"]
    assert len(os.listdir(tmp_path)) == 2


def test_writers_at_once_lose_no_entry(tmp_path):
    kernels = [Kernel(f"k{n}", f"k{n}", "") for n in range(24)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda kernel: save_kernels(tmp_path, [kernel], complete=False), kernels))
    assert files(tmp_path).keys() == {kernel.name for kernel in kernels}


FORMAT = '"format": "esimd-lower saved kernels"'


@pytest.mark.parametrize(
    ("index", "message"),
    [
        ('{"name": "a file of the user"}', "not an index"),
        ("[" * 100_000, "not an index"),
        (f'{{{FORMAT}, "version": 1, "kernels": [{{"symbol": 1, "name": 2}}]}}', "not an index"),
        (f'{{{FORMAT}, "version": 2}}', "version 2 of the saved-kernel format"),
    ],
    ids=["foreign", "nested", "mistyped", "newer"],
)
def test_an_index_that_cannot_be_read_is_left_alone(tmp_path, index, message):
    (tmp_path / "index.json").write_text(index)
    with pytest.raises(LoweringError, match=rf"index\.json: error: .*{message}"):
        save_kernels(tmp_path, [BLUR], complete=True)
    assert os.listdir(tmp_path) == ["index.json"]
    assert (tmp_path / "index.json").read_text() == index
