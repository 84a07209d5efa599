import pytest

from tests.scenarios.shop import Shop
from tests.support.model_server import Answer, ModelServer, calls


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "shop")


def _works_the_shop(request):
    if request.tool_results:
        return Answer(f"It came to this: {request.tool_results[-1]}", usage=(500, 20, 0))
    if "ask_billing" in request.tools:
        return calls("ask_billing", question=request.question)
    return calls("find_invoice", number=88)


@pytest.fixture
def server(monkeypatch):
    """A provider whose front desk asks billing, which looks invoice 88 up."""
    with ModelServer(_works_the_shop) as running:
        for name, value in running.env.items():
            monkeypatch.setenv(name, value)
        yield running
