"""Measures matchers on a folder of writers: what `wid-stream evaluate` does."""
