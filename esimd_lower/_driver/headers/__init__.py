"""Precompiling the system headers with which a source starts."""
