"""The steps from one kernel in GenX IR to IR for this CPU. `pipeline.py` puts them in order."""
