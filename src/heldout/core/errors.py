"""The errors that heldout raises on purpose. Each message names the cause and the fix."""


class HeldoutError(Exception):
    """The base of every deliberate error."""

    exit_status = 2


class InputError(HeldoutError, ValueError):
    """The data or the options cannot be used as given."""


class StudyError(HeldoutError):
    """A study folder cannot be opened or written."""


class SealError(HeldoutError):
    """A look at the test rows was refused."""

    exit_status = 1
