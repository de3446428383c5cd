"""The steps from GenX IR to IR for the CPU runtime. `pipeline.py` puts them in order."""
