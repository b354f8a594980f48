"""CPU time, handed over once so that no second is counted twice."""

import os

_counted = 0.0


def unbilled_seconds() -> float:
    """The CPU time of this process and its children since the last call, or since the process began."""
    global _counted
    times = os.times()
    before, _counted = _counted, times.user + times.system + times.children_user + times.children_system
    return _counted - before


def bill(seconds: float) -> None:
    """Count time that a child, still running, has reported."""
    global _counted
    _counted -= seconds
