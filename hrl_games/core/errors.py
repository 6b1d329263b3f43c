"""The errors that the library raises on purpose. All are `ValueError`s."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """An argument or a file is not valid. The message names the value."""


class TooLargeError(InputError):
    """The job is past a stated limit. The message gives the size and what to reduce."""


class LearnerError(InputError):
    """A learner broke the protocol. The message names the seat and the cause."""


@contextmanager
def blaming(origin: object) -> Iterator[None]:
    """Say where the input came from, in any `InputError`."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{origin}: {error}") from None
