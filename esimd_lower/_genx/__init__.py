"""Tables of GenX, the IR of the GPU back end: intrinsics, devices, and what each call does."""
