"""Enrolling a whole hall at once, from its seat plan. docs/halls.md describes it."""
