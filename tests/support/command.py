"""The `frontdesk` command, in a process of its own."""

import json
import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "chat_app"]


def frontdesk(*arguments, stdin=b"", env=None, cwd=None):
    """The finished process, with text output and, from `--json`, its `lines` parsed."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        env=os.environ | (env or {}),
        cwd=cwd,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    done.lines = (
        [json.loads(line) for line in done.stdout.split("\n") if line] if "--json" in arguments else []
    )
    return done
