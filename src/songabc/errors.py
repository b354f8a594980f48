"""What reaches users as a message, without a traceback."""


class SongabcError(Exception):
    """Something the user can put right. The message names the cause."""


class SongabcWarning(UserWarning):
    """A reason not to trust a result."""
