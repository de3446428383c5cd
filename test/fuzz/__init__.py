"""Random ESIMD kernels, checked against a scalar reference. See docs/random-tests.md."""
