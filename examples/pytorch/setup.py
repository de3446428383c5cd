from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, SyclExtension

flags = {"cxx": ["-O2"], "sycl": ["-fsycl-targets=spir64_gen", "-Xs", "-device bmg"]}
setup(
    name="example",
    ext_modules=[SyclExtension("example_ops", ["norm.sycl"], extra_compile_args=flags)],
    cmdclass={"build_ext": BuildExtension},
)
