import os
import time

import pytest

from chat_app.abilities.knowledge.child_process import ChildLost, call_in_child


def test_calls_run_in_another_process():
    assert call_in_child(120, os.getpid) != os.getpid()


@pytest.mark.parametrize("call", [(120, os._exit, 1), (0.1, time.sleep, 60)])
def test_a_child_that_crashes_or_hangs_costs_only_its_call(call):
    with pytest.raises(ChildLost):
        call_in_child(*call)
    assert call_in_child(120, len, "abc") == 3
