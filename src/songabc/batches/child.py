"""A process that calls functions for this one, and that cannot outlive it."""

import fcntl
import mmap
import os
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any, NoReturn

import numpy as np

from songabc import cpu
from songabc.errors import SongabcError
from songabc.models.command import outside_mpi

NOTE_BYTES = 1 << 17  # room for every parameter
notes: Any = None  # in a child: numbers that its parent can still read after it has died


class ChildDiedError(Exception):
    def __init__(self, status: int) -> None:
        super().__init__(f"status {status}" + (f" ({signal.strsignal(-status)})" if status < 0 else ""))
        self.status = status


class Child:
    def __init__(self, fork: bool = False, variables: Mapping[str, str] | None = None) -> None:
        """A fork saves the imports, but is safe only before any MPI, thread or user's code."""
        (self._pipe, theirs), (their_lifeline, self._lifeline) = Pipe(), Pipe(duplex=False)
        environment = outside_mpi() | {"PYTHONPATH": os.pathsep.join(sys.path), **(variables or {})}
        with theirs, their_lifeline, tempfile.TemporaryFile() as memory:
            memory.truncate(NOTE_BYTES)
            self.notes = np.frombuffer(mmap.mmap(memory.fileno(), NOTE_BYTES))
            files = [file.fileno() for file in (theirs, their_lifeline, memory)]
            if not fork:
                for file in files:
                    os.set_inheritable(file, True)
                command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve(*{files})"]
                self._pid = os.posix_spawn(sys.executable, command, environment, setsid=True)
            elif pid := os.fork():
                self._pid = pid
            else:
                os.setsid()
                self._pipe.close()
                self._lifeline.close()
                os.environ.clear()
                os.environ.update(environment)
                serve(*files)
        self._billed = 0.0
        self._status: int | None = None

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with suppress(EOFError, ConnectionError):
            self._pipe.send((function, arguments))
            # The end of the pipe is no sure sign of death, since the processes of a pool hold it open.
            while not self._pipe.poll(0.2):
                if self._has_ended():
                    raise EOFError
            result, seconds = self._pipe.recv()
            self._billed += seconds
            cpu.bill(seconds)
            if isinstance(result, SongabcError):
                raise result
            return result
        deadline = time.monotonic() + 2  # so that the status is its own
        while not self._has_ended() and time.monotonic() < deadline:
            time.sleep(0.01)
        raise ChildDiedError(self.close())

    def _has_ended(self) -> bool:
        with suppress(ChildProcessError):
            return os.waitid(os.P_PID, self._pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None
        return True

    def close(self) -> int:
        """End it and whatever it started. Returns its exit status."""
        if self._status is None:
            self._status = -signal.SIGKILL
            for kill in (os.killpg, os.kill):  # a fork may not have its own group yet
                with suppress(ProcessLookupError, PermissionError):
                    kill(self._pid, signal.SIGKILL)
            self._status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
            self._lifeline.close()
            cpu.bill(-self._billed)  # waiting for a child counts all its time
        return self._status


def serve(pipe_file: int, lifeline: int, memory: int) -> NoReturn:
    global notes
    try:
        # When the parent dies its end of the lifeline closes, and the kernel's SIGIO ends this whole process group.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
        pipe, notes = Connection(pipe_file), np.frombuffer(mmap.mmap(memory, NOTE_BYTES))
        while True:
            function, arguments = pipe.recv()
            try:
                result = function(*arguments)
            except SongabcError as error:
                result = error
            sys.stdout.flush()
            pipe.send((result, cpu.unbilled_seconds()))
    except (EOFError, ConnectionError):  # the parent has gone
        pass
    except BaseException:
        traceback.print_exc()
    os._exit(1)
