"""Lowering a module of many independent ESIMD kernels in parts, several at a time.

This only saves time. Whenever the kernels turn out to share something, or anything fails, the attempt is
dropped and the caller lowers the module whole, which also words any error.
"""
