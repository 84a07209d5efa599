import sys

import pytest

from tests.support import command
from tests.support.browser import Chat
from tests.support.server import Server
from tests.tiers import used_by


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda: Server("home"), "subprocess"),
        (lambda: [command.frontdesk(word) for word in "ab"], "subprocess"),
        (lambda: Chat(None, None), "playwright"),
        (lambda: {"command": sys.executable}, "sys.executable"),
    ],
)
def test_what_starts_a_process_is_found_through_helpers(function, expected):
    assert expected in used_by(function)


def test_a_test_that_starts_nothing_is_quick_whatever_its_file_imports(request):
    assert request.node.get_closest_marker("quick")
    assert not request.node.get_closest_marker("store")
