"""Keeps `scripts/test --quick` quick: only a test that is marked `slow` may compile C++."""

import os
import sys

from support import building

# Gigabytes of headers would be made for sources that are compiled once. test_headers.py takes this back.
os.environ["ESIMD_NO_HEADER_CACHE"] = "1"


def _watch_processes(event, details):
    if event == "subprocess.Popen" and any(str(argument).endswith(".cpp") for argument in details[1]):
        building.require_slow_marker()


sys.addaudithook(_watch_processes)


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the tests that are marked slow")


def pytest_configure(config):
    if config.getoption("quick"):
        chosen = config.option.markexpr
        config.option.markexpr = f"not slow and ({chosen})" if chosen else "not slow"


def pytest_ignore_collect(collection_path, config):
    """Importing PyTorch for tests that are left out would take seconds."""
    if config.getoption("quick") and collection_path.match("test_*.py"):
        return "\npytestmark = pytest.mark.slow\n" in collection_path.read_text() or None
    return None


def pytest_itemcollected(item):
    if item.path.is_relative_to(building.ROOT / "test/fuzz"):
        item.add_marker("slow")


def pytest_runtest_protocol(item):
    """Runs before the test's fixtures, so they are held to its marker too."""
    building.may_compile = item.get_closest_marker("slow") is not None
