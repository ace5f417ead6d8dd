"""The public API for enrolling and identifying, with no daemon."""

from wid_stream.writers.installation import Installation


class Site(Installation):
    """One site's writers and models."""
