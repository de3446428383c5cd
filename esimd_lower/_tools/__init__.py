"""Outside programs, files and the cache. Nothing here imports LLVM."""
