"""The run-time checks of `esimd-run --check`. docs/checks.md explains the method."""
