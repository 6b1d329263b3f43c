"""The errors that the library raises on purpose. All are `ValueError`s."""


class InputError(ValueError):
    """An argument or a file is not valid. The message names the value."""


class TooLargeError(InputError):
    """The job is past a stated limit. The message gives the size and what to reduce."""


class LearnerError(InputError):
    """A learner broke the protocol. The message names the seat and the cause."""
