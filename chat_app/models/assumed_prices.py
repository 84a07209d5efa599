"""What an unpriced model counts for against limits and caps. It is never shown as a cost."""

from decimal import Decimal

from chat_app.models.endpoints import SERVICES
from chat_app.models.money import Rates
from chat_app.models.protocol import Model

ASSUMED = Rates(input=Decimal(3), output=Decimal(15))
"""What an unpriced model counts for against limits and caps. It is never shown as a cost."""
ASSUMED_FOR_EMBEDDINGS = Rates(input=Decimal("0.2"), output=Decimal(0))
_FREE = Rates(input=Decimal(0), output=Decimal(0))


def is_self_hosted(name: str) -> bool:
    """Ollama's `cloud` models run on its makers' servers, whatever the address."""
    service = SERVICES.get(name.partition(":")[0])
    return service is not None and service.price_list is None and not name.endswith("cloud")


def assumed_rates(name: str, *, embedding: bool = False) -> Rates:
    return _FREE if is_self_hosted(name) else ASSUMED_FOR_EMBEDDINGS if embedding else ASSUMED


def counted_rates(model: Model, input_tokens: int) -> Rates:
    """The rates that count towards limits: the real ones, or else assumed ones."""
    return model.rates(input_tokens) or assumed_rates(model.name)
