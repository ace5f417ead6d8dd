"""Adapts the models to the ink that a site has enrolled, and measures whether that helps."""
