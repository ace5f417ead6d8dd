"""The published variants and experiments, which serve comparison only. docs/methods.md gives the results."""
