"""Errors that a user can mend. Their messages say how, and commands print them without a traceback."""


class UserError(Exception):
    """The input, a setting or the surroundings must change."""


class InkError(UserError):
    """A stroke or an ink file cannot be used."""
