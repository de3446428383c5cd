"""All the C: the OpenCL layer, the run-time half of the checks, and their interface to Python."""
