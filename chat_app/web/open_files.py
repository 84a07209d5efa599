"""Each open chat holds a socket, and the usual soft limit on open files is 1,024, or 256 on macOS."""

import sys
from contextlib import suppress

# macOS calls its hard limit infinite, and refuses more than the kernel's, which is at least 10,240.
_WANTED = (1_048_576, 65_536, 10_240)


def raise_open_file_limit() -> None:
    """As far as the hard limit allows. Windows has no such limit."""
    if sys.platform == "win32":
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in _WANTED:
        limit = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        if soft == resource.RLIM_INFINITY or soft >= limit:
            return
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
            return
