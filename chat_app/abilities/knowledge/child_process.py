"""Calls made in a child process, which ends when it has been idle for a moment.

PDF and Office libraries take 100 MB that a server would never get back, hold the interpreter's lock while
they work, and may crash or spin on a damaged file. multiprocessing would import the main script again.
"""

import atexit
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")
_IDLE_SECONDS = 3
_at_once = threading.Semaphore(2)
_idle: dict["subprocess.Popen[bytes]", threading.Timer] = {}
_idle_lock = threading.Lock()


class ChildLost(Exception):
    """It crashed, or was ended for taking too long."""


def call_in_child(seconds: float, function: Callable[..., T], *arguments: Any) -> T:
    """Blocks. `function` is a module's own, and returns its errors."""
    with _at_once:
        command = [sys.executable, "-P", "-m", __name__]
        # In a session of its own, so that Ctrl-C is not taken for a damaged file.
        child = _idle_child() or subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
        assert child.stdin and child.stdout
        clock = _after(seconds, child.kill)
        try:
            pickle.dump((function, arguments), child.stdin)
            child.stdin.flush()
            result: T = pickle.load(child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            _end(child)
            raise ChildLost from error
        finally:
            clock.cancel()
        with _idle_lock:
            _idle[child] = _after(_IDLE_SECONDS, _end_if_idle, child)
        return result


def _idle_child() -> "subprocess.Popen[bytes] | None":
    with _idle_lock:
        child = next((child for child in _idle if child.poll() is None), None)
        if child:
            _idle.pop(child).cancel()
        return child


def _after(seconds: float, action: Callable[..., None], *arguments: Any) -> threading.Timer:
    timer = threading.Timer(seconds, action, arguments)
    timer.daemon = True
    timer.start()
    return timer


def _end_if_idle(child: "subprocess.Popen[bytes]") -> None:
    with _idle_lock:
        was_idle = _idle.pop(child, None)
    if was_idle:
        _end(child)


def _end(child: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), child:
        child.kill()


@atexit.register
def _end_all() -> None:
    for child in list(_idle):
        _end_if_idle(child)


def _serve() -> None:
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    with suppress(EOFError, BrokenPipeError):
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            pickle.dump(function(*arguments), answers)
            answers.flush()


if __name__ == "__main__":
    _serve()
