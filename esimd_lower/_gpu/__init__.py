"""From GenX IR to SPIR-V and GPU binaries, and what can be read from those."""
