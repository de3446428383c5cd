"""Reading GPU binaries, and lifting their machine code to GenX IR."""
