"""Finding, starting and waiting for the programs of a production set-up."""

import os
import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

PATIENCE = 120


def find(name):
    """On PATH, or where Debian keeps it. Without it a test skips, or in CI fails."""
    versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    if found := shutil.which(
        name, path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin", *map(str, versions)])
    ):
        return Path(found)
    return _not_installed(name)


def find_library(name):
    return next(Path("/usr/lib").glob(f"*/{name}"), None) or _not_installed(name)


def _not_installed(name):
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    return give_up(f"{name} is not installed.")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def start_together(stack, servers):
    with ThreadPoolExecutor() as pool:
        list(pool.map(stack.enter_context, servers))


def wait_for(condition, seconds=PATIENCE):
    """What the condition gives, once that is true or the time is up."""
    deadline = time.monotonic() + seconds
    while not (found := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return found
