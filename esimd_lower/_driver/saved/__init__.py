"""Saved kernels: a folder with one self-contained GenX IR file for each kernel, and an index of names."""

from esimd_lower._driver.saved.folder import EditedKernel, save_kernels, update_folder
from esimd_lower._driver.saved.kernel_file import Kernel

__all__ = ["EditedKernel", "Kernel", "save_kernels", "update_folder"]
