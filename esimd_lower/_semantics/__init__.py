"""What each operation computes, as plain LLVM IR. It knows no check, and nothing of how a kernel is run."""
