"""The pytest plugin. pytest loads it in every project, so it imports nothing of ours until it is asked."""

import argparse
import re
from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("esimd", "ESIMD kernels on the CPU").addoption
    purpose = "check memory, and also: races, uninit, nan or all"
    add("--esimd-check", nargs="?", const="", metavar="LIST", help=purpose)
    add("--esimd-device", metavar="D", help="refuse what this GPU cannot run")
    add("--esimd-binary", action="store_true", help="run the machine code that the GPU would get")
    add("--esimd-compare", action="store_true", help="run IR and machine code, and fail on a difference")
    add(
        "--esimd-suppress",
        action="append",
        default=[],
        metavar="FILE",
        help="leave out the findings that it lists",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    """A `conftest.py` may load an extension or launch a kernel, so the options must hold before it."""
    options = early_config.known_args_namespace
    for position, word in enumerate(args):
        following = next(iter(args[position + 1 :]), "-")
        # In `--esimd-check tests/`, the path is no list of checks.
        if word == "--esimd-check" and not re.fullmatch(r"((memory|races|uninit|nan|all),?)+", following):
            args[position] += "="
            if not following.startswith("-"):
                options.file_or_dir.append(following)
                options.esimd_check = "" if options.esimd_check == following else options.esimd_check
    if _is_asked(options):
        _start(early_config, options)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "esimd_finding(*kinds): the test's kernels must have such a finding")
    if _is_asked(config.option):  # which a conftest.py may have changed
        _start(config, config.option)


def pytest_collection_modifyitems(config: pytest.Config, items: list[Any]) -> None:
    if not config.pluginmanager.has_plugin("esimd-checks") and any(
        item.get_closest_marker("esimd_finding") for item in items
    ):
        _start(config, config.option)


def _is_asked(options: argparse.Namespace) -> bool:
    is_set = options.esimd_binary or options.esimd_compare or options.esimd_suppress
    return bool(is_set) or (options.esimd_check, options.esimd_device) != (None, None)


def _start(config: pytest.Config, options: argparse.Namespace) -> None:
    from esimd_runtime._pytest_checks import Checks

    if not (checks := config.pluginmanager.get_plugin("esimd-checks")):
        config.pluginmanager.register(checks := Checks(config), "esimd-checks")
    checks.impose(options)
