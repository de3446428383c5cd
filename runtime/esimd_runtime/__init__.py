"""Bind and launch SYCL kernels from Python."""
