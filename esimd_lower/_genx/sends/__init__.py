"""The decoder of raw sends. It restates each as the named messages that do the same, which `decode` knows.

So raw sends need no semantics or checks of their own. The bits of the descriptors are as in the disassembler
of intel/intel-graphics-compiler.
"""
