"""C++ for a batch of kernels, and for one that stands alone."""

import re
from pathlib import Path
from textwrap import indent

from fuzz.families.control import NAMED_BARRIERS
from fuzz.reference import PATTERNS, SLABS_START, memory_sizes
from fuzz.tree import block_text, vector

_PRELUDE = (
    Path(__file__)
    .with_name("prelude.hpp")
    .read_text()
    .replace("PATTERNS", ", ".join(f"{{{kept:#x}, {forced:#x}}}" for kept, forced in PATTERNS))
)

_BATCH_MAIN = """
// Arguments: the first test, and the seconds that each may take. Writes N.out or N.error for test N.
int main(int, char **arguments) {
  sycl::queue queue;
  for (size_t n = std::atoi(arguments[1]); n < std::size(tests); ++n) {
    alarm(std::atoi(arguments[2]));
    auto save = [&](const char *suffix, const void *data, size_t size) {
      FILE *file = std::fopen((std::to_string(n) + suffix).c_str(), "w");
      std::fwrite(data, 1, size, file), std::fclose(file);
    };
    try {
      std::vector<u8> all = run(queue, tests[n]);
      save(".out", all.data(), all.size());
    } catch (const sycl::exception &error) {
      save(".error", error.what(), std::strlen(error.what()));
    }
  }
}
"""


def source_flags(kernels):
    """What compiling and linking these kernels needs in every configuration."""
    invoking = ("-fno-sycl-device-code-split-esimd", "-Xclang", "-fsycl-allow-func-ptr")
    return invoking * any(kernel.invoked for kernel in kernels)


def batch_source(kernels):
    return _common(kernels) + _BATCH_MAIN


def lone_source(kernel, wrong_byte=None):
    """`wrong_byte` is a place in what `run` returns, and the value that belongs there."""
    check = '  std::puts("PASS");\n'
    if wrong_byte:
        place, value = wrong_byte
        report = f'std::printf("FAIL: %#x where {value:#x} belongs\\n", all[{place}])'
        check = f"  if (all[{place}] != {value:#x}) return {report}, 1;\n{check}"
    main = (
        f"\nint main() {{\n  sycl::queue queue;\n  std::vector<u8> all = run(queue, tests[0]);\n{check}}}\n"
    )
    return _common([kernel]) + main


def _common(kernels):
    functors = "".join(_functor(f"Kernel{n}", kernel) for n, kernel in enumerate(kernels))
    tests = "".join(_test(f"Kernel{n}", kernel) for n, kernel in enumerate(kernels))
    return f"{_PRELUDE}{functors}\nconst Test tests[] = {{\n{tests}}};\n"


def kernel_text(kernel):
    """The body of the kernel, with only the declarations that it uses."""
    launch, (offsets, result_bytes) = kernel.launch, kernel.results()
    lines = [f"  {vector(v.element, v.length)} {v} = {v.initial};" for v in kernel.variables()]
    lines.append(block_text(kernel.body))
    offsets.pop(kernel.invoked, None)
    for variable, offset in offsets.items():
        place = f"results + (first + local) * {result_bytes} + {offset}"
        lines.append(f"  block_store(({variable.element} *)({place}), {variable}, overaligned<16>);")
    text = "\n".join(lines)
    text = re.sub(r"\bown_slm\b", f"(slab * {kernel.slab_bytes})", text)
    text = re.sub(r"\bown\b", f"({SLABS_START} + (first + slab) * {kernel.slab_bytes})", text)
    first = {"nd_range": f"it.get_group_linear_id() * {launch.group_size}", "range": "it.get_linear_id()"}
    has_accessor = kernel.slm == "local_accessor"
    declarations = {
        "slm_start": "u64(shared.get_multi_ptr<sycl::access::decorated::no>().get())" if has_accessor else 0,
        "slab": "local",
        "local": "it.get_local_linear_id()" if launch.kind == "nd_range" else 0,
        "first": first.get(launch.kind, 0),
    }
    for name, value in declarations.items():
        if re.search(rf"\b{name}\b", text) and not (kernel.invoked and name in ("local", "first")):
            text = f"  u32 {name} = {value};\n{text}"
    if "named_barrier_signal" in text:
        text = f"  named_barrier_init<{NAMED_BARRIERS}>();\n{text}"
    return f"  slm_init<{_slm_bytes(kernel)}>();\n{text}" if kernel.slm == "slm_init" else text


def _slm_bytes(kernel):
    return kernel.launch.group_size * kernel.slab_bytes


def _invoking_functor(name, kernel):
    """The pointers are handed over as numbers, since Intel's lowering turns some into invalid SPIR-V."""
    given, (offsets, result_bytes) = kernel.invoked, kernel.results()
    lanes = f"ox::simd<{given.element}, {given.length}>"
    place = f"results + (first + local) * {result_bytes} + {offsets.get(given)}"
    return f"""
[[intel::device_indirectly_callable]] SYCL_EXTERNAL {lanes} __regcall
body{name}({lanes} given, u64 usm_address, u64 results_address, u32 first, u32 local) SYCL_ESIMD_FUNCTION {{
#ifdef __SYCL_DEVICE_ONLY__
  u8 *usm = (u8 *)usm_address, *results = (u8 *)results_address;
{kernel_text(kernel)}
  given = {given if given in offsets else "given"};
#endif
  return given;
}}

struct {name} {{ // seed {kernel.seed}
  u8 *usm; Buffer buffer; u8 *results;
  [[sycl::reqd_sub_group_size({given.length})]] void operator()(sycl::nd_item<1> it) const {{
    sycl::sub_group lanes = it.get_sub_group();
    u32 first = it.get_group(0) * {kernel.launch.group_size}, local = lanes.get_group_linear_id();
    u32 lane = lanes.get_local_linear_id();
    {given.element} own = ox::invoke_simd(lanes, body{name}, (({given.element} *)(usm + 16 * local))[lane],
        ox::uniform(u64(usm)), ox::uniform(u64(results)), ox::uniform(first), ox::uniform(local));
    {f"(({given.element} *)({place}))[lane] = own;" * (given in offsets)}
  }}
}};
"""


def _functor(name, kernel):
    if kernel.invoked:
        return _invoking_functor(name, kernel)
    dimensions = len(kernel.launch.shape)
    parameter = {"nd_range": f"sycl::nd_item<{dimensions}> it", "range": f"sycl::item<{dimensions}> it"}
    shared = " sycl::local_accessor<u8> shared;" * (kernel.slm == "local_accessor")
    return f"""
struct {name} {{ // seed {kernel.seed}
  u8 *usm; Buffer buffer; u8 *results;{shared}
  void operator()({parameter.get(kernel.launch.kind, "")}) const SYCL_ESIMD_KERNEL {{
#ifdef __SYCL_DEVICE_ONLY__
{indent(kernel_text(kernel), "  ")}
#endif
  }}
}};
"""


def _test(name, kernel):
    launch, sizes = kernel.launch, memory_sizes(kernel)
    lanes = kernel.invoked.length if kernel.invoked else 1
    whole, group = (
        f"sycl::range<{len(shape)}>({', '.join(str(size * lanes) for size in shape)})"
        for shape in (launch.shape, launch.group_shape)
    )
    shared = f", sycl::local_accessor<u8>({_slm_bytes(kernel)}, handler)" * (kernel.slm == "local_accessor")
    start = {
        "single_task": "single_task(",
        "range": f"parallel_for({whole}, ",
        "nd_range": f"parallel_for(sycl::nd_range({whole}, {group}), ",
    }[launch.kind]
    return f"""\
  {{{kernel.seed % 2**32}u, {sizes["usm"]}, {sizes["results"]},
   [](sycl::handler &handler, u8 *usm, Buffer &buffer, u8 *results) {{
     handler.{start}{name}{{usm, buffer, results{shared}}});
   }}}},
"""
