import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from chat_app.abilities.knowledge.child_process import ChildLost, call_in_child


def test_calls_run_in_another_process():
    assert call_in_child(120, os.getpid) != os.getpid()


@pytest.mark.parametrize("call", [(120, os._exit, 1), (0.1, time.sleep, 60)])
def test_a_child_that_crashes_or_hangs_costs_only_its_call(call):
    with pytest.raises(ChildLost):
        call_in_child(*call)
    assert call_in_child(120, len, "abc") == 3


def test_a_crash_spares_a_call_that_runs_beside_it():
    with ThreadPoolExecutor() as threads:
        beside = threads.submit(call_in_child, 120, time.sleep, 1)
        with pytest.raises(ChildLost):
            call_in_child(120, os._exit, 1)
        assert beside.result() is None


def test_a_script_without_a_main_guard_runs_once(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(f"from {call_in_child.__module__} import *\nprint(call_in_child(120, len, 'abc'))")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("3\n", "")
