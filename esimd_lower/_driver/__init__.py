"""`esimd-c++`: DPC++'s own driver, with this project standing in for its ESIMD lowering.

`icpx -B DIR` prefers the tools in DIR to its own. `compiler` starts it with the scripts in `stand_ins/`,
which end up in `post_link` and `cached_tool`. Nothing in the DPC++ install is changed.
"""
