"""Strokes, their size, and the frames that the networks read."""
