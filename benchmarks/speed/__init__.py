"""The benchmarks of `run.py`. Each takes the inputs of one size, and yields figures."""
