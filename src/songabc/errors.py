"""What reaches users as a message, without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class SongabcError(Exception):
    """Something the user can put right. The message names the cause."""


class SongabcWarning(UserWarning):
    """A reason not to trust a result."""


@contextmanager
def in_model(name: str) -> Iterator[None]:
    """Says which of several models an error is about."""
    try:
        yield
    except SongabcError as error:
        raise SongabcError(f"In the model {name!r}: {error}") from None
