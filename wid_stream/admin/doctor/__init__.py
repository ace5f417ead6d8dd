"""Checks a site, and says what to mend."""
