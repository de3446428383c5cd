"""What the C has recorded: its kinds and words, suppressions, and reports as text, JSON and SARIF."""
