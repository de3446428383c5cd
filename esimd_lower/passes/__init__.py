"""The lowering: its passes, one to a file, and in `order.py` their order. This package is private.

A pass takes valid IR that holds the ESIMD side of a module alone, and leaves valid IR.
"""

__all__: list[str] = []
