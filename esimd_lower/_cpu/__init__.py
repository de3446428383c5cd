"""Running ESIMD kernels on the CPU. `docs/architecture.md` explains the parts."""
