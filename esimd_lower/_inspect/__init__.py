"""esimd-inspect: what the GPU will run, line by line."""
