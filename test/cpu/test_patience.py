"""A translation that takes long says so, but only on a terminal."""

import os
import select
import time

import pytest

from esimd_lower._cpu import translator


@pytest.mark.parametrize(
    ("connect", "seconds", "is_told"),
    [(os.openpty, 0.5, True), (os.pipe, 0.5, False), (os.openpty, 0, False)],
)
def test_only_a_terminal_hears_of_a_slow_translation(connect, seconds, is_told, monkeypatch):
    reader, writer = connect()
    monkeypatch.setattr(translator, "_STDERR", writer)
    monkeypatch.setattr(translator, "_PATIENCE_SECONDS", 0 if seconds else 600)
    monkeypatch.setattr(translator, "translate", lambda _: b"")
    translator._translate("_ZTS4Blur", lambda: time.sleep(seconds))
    is_ready = select.select([reader], [], [], 60 * is_told)[0]
    heard = os.read(reader, 200) if is_ready else b""
    os.close(reader), os.close(writer)
    assert heard.strip() == b"esimd-run: preparing kernel 'Blur' for its first run" * is_told
