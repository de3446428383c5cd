"""A pass of one's own: loads without a cache hint stream through L1, and are kept in L2.

esimd-lower --load-pass examples/passes/stream_loads.py --device=pvc --print-changed=diff kernel.bc
"""

import sys

import esimd_lower

AFTER = "widen-messages"

NO_HINT, CACHED, STREAMING = 0, 2, 5


def run(module: esimd_lower.Module) -> None:
    for call in module.calls("lsc.load.stateless", "lsc.load.merge.stateless"):
        if call["l1"] == call["l2"] == NO_HINT:
            call["l1"], call["l2"] = STREAMING, CACHED
            print(f"{call.location or call.function}: this load now streams", file=sys.stderr)
