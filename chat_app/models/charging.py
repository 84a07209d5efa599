"""What one call to a model cost, whether or not its provider counted."""

from dataclasses import replace

from chat_app.models.money import Charge, Usage, charge_for
from chat_app.models.protocol import Model, ModelError, Reply
from chat_app.text.tokens import estimate_tokens


def charge_of(model: Model, reply: Reply, size: int, *, whole: bool = True) -> Charge:
    """What a call cost. Without the provider's counts it is estimated, with `size` as the input tokens."""
    usage = reply.usage or Usage(size)
    # A stream that broke may have given its input count, and nothing about what it wrote since.
    estimated = reply.usage is None or not whole
    if estimated:
        written = reply.text + reply.reasoning + "".join(call.name + call.arguments for call in reply.calls)
        usage = replace(usage, output_tokens=max(usage.output_tokens, estimate_tokens(written)))
    rates = model.rates(usage.input_tokens)
    return charge_for(usage, rates, estimated=estimated, simulated_as=model.simulated_as)


def charge_of_failure(model: Model, error: ModelError, size: int) -> Charge | None:
    """None if the provider turned the call away before it began any work."""
    return charge_of(model, error.partial, size, whole=False) if error.partial else None
