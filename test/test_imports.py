"""Rules for imports that import-linter's contracts, in pyproject.toml, cannot state."""

import graphlib
import sys

import grimp

from support.building import run


def test_no_module_imports_itself_through_others():
    graph = grimp.build_graph("esimd_lower", "esimd_runtime", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    graphlib.TopologicalSorter(imports).prepare()  # raises an error that lists the cycle


def test_the_runtime_starts_without_llvm_and_opencl():
    loaded = run(sys.executable, "-c", "import esimd_runtime.__main__, sys; print(*sys.modules)").stdout
    assert not {"llvmlite", "pyopencl"} & set(loaded.split())
