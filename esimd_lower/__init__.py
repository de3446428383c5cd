"""Lower ESIMD kernels for Intel GPUs."""
