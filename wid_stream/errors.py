"""Errors that a user can mend. Their messages say how, and commands print them without a traceback."""


class UserError(Exception):
    """The input, a setting or the surroundings must change."""

    def __init__(self, message: str, command_hint: str = "") -> None:
        """The hint names a command or an option, so the console shows the message alone."""
        super().__init__(f"{message}; {command_hint}" if command_hint else message)
        self.message = message


class InkError(UserError):
    """A stroke or an ink file cannot be used."""
