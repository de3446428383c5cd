"""A decoder for each family of instructions. Each file has a table of them, by opcode or stem."""
