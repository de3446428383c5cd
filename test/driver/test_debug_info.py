"""With -g, an image keeps what describes the user's code, and loses what only the headers declare."""

import pytest

from esimd_lower._cpu.reading import read_images
from support.building import compile_object, link

pytestmark = pytest.mark.slow

SOURCE = """
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>
using namespace sycl::ext::intel::esimd;
enum class Shade { Pale, Deep };
struct Palette { int levels; int never_called(); };
template <int N> void paint(sycl::queue &q, int *out, Palette palette) {
  q.single_task([=]() SYCL_ESIMD_KERNEL {
    simd<int, N> strokes(out);
    (strokes * palette.levels + int(Shade::Deep)).copy_to(out);
  });
}
int main() { sycl::queue q; paint<8>(q, nullptr, {}), paint<16>(q, nullptr, {}); }
"""


def test_images_keep_the_users_declarations(tmp_path):
    (tmp_path / "paint.cpp").write_text(SOURCE)
    flags = "-g", "-O2", "-fsycl-device-code-split=per_kernel"
    built = compile_object(tmp_path / "paint.cpp", *flags)
    ours, theirs = (link(built, *flags, driver=driver).images for driver in ("esimd-c++", "icpx"))
    assert len(ours) == len(theirs) == 2
    for image in ours:
        text = str(read_images((image.read_bytes(),)))
        for name in ("strokes", "Deep", "levels", "never_called", "M_data"):
            assert f'name: "{name}"' in text
        assert image.stat().st_size < theirs[0].stat().st_size / 3
