"""Builds every shipped model from one labelled corpus."""
