"""The one error that reaches users as a message instead of a traceback."""


class UserError(Exception):
    """A mistake that the user can mend. The text names the cause."""
