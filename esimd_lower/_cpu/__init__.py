"""Running ESIMD kernels on Intel's OpenCL CPU runtime. `docs/running.md` explains the parts."""
