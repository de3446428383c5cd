"""The pytest plugin. pytest loads it in every project, so it imports nothing of ours until it is asked."""

import re
from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("esimd", "ESIMD kernels on the CPU").addoption
    purpose = "check memory, and also: races, uninit, nan or all"
    add("--esimd-check", nargs="?", const="", metavar="LIST", help=purpose)
    add("--esimd-device", metavar="D", help="refuse what this GPU cannot run")
    add(
        "--esimd-suppress",
        action="append",
        default=[],
        metavar="FILE",
        help="leave out the findings that it lists",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    """In `--esimd-check tests/`, the path is no list of checks."""
    for position, word in enumerate(args):
        following = next(iter(args[position + 1 :]), "-")
        if word == "--esimd-check" and not re.fullmatch(r"((memory|races|uninit|nan|all),?)+", following):
            args[position] += "="
            early_config.known_args_namespace.file_or_dir += [following] * (not following.startswith("-"))


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "esimd_finding(*kinds): the test's kernels must have such a finding")
    if any(
        config.getoption(name) not in (None, []) for name in ("esimd_check", "esimd_device", "esimd_suppress")
    ):
        _start(config)


def pytest_collection_modifyitems(config: pytest.Config, items: list[Any]) -> None:
    if not config.pluginmanager.has_plugin("esimd-checks") and any(
        item.get_closest_marker("esimd_finding") for item in items
    ):
        _start(config)


def _start(config: pytest.Config) -> None:
    from esimd_runtime._pytest_checks import Checks

    config.pluginmanager.register(Checks(config), "esimd-checks")
