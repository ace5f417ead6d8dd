"""Enrolled writers: enrollment, profiles, groups, export and erasure."""
