"""The checks of a model, in words."""

from chat_app.desk.connect.findings import Diagnosis
from chat_app.views.reader import Reader


def cost_sentence(diagnosis: Diagnosis, reader: Reader) -> str:
    if diagnosis.usd is None:
        return reader.t("connect.cost_tokens", tokens=reader.number(diagnosis.tokens))
    if not diagnosis.usd:
        return reader.t("connect.cost_nothing")
    key = "connect.cost_estimated" if diagnosis.basis == "estimated" else "connect.cost"
    return reader.t(key, amount=reader.money(diagnosis.usd))
