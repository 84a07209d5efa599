from decimal import Decimal

import pytest

from chat_app.views.reader import Reader
from chat_app.workspace.definitions import Currency
from tests.support.turns import NOON, workspace


@pytest.mark.parametrize(
    ("usd", "shown"),
    [
        ("0", "$0.00"),
        ("0.0039", "$0.0039"),
        ("0.00385125", "$0.00385"),
        ("0.000000042", "$0.000000042"),
        ("0.5", "$0.50"),
        ("0.99999", "$1.00"),
        ("1234.565", "$1,234.57"),
    ],
)
def test_a_fraction_of_a_cent_never_reads_as_zero(usd, shown):
    assert Reader().money(Decimal(usd)) == shown


def test_an_unknown_price_is_said_to_be_unknown():
    assert Reader().money(None) == "price unknown"


@pytest.mark.parametrize(
    ("tag", "code", "rate", "usd", "shown"),
    [
        ("es", "EUR", "0.9", "0.01", "0,009\xa0€"),
        ("es-AR", "ARS", "1400", "1.5", "$2.100,00"),
        ("es-MX,es;q=0.9", "MXN", "20", "100", "$2,000.00"),
        ("zh", "CNY", "7", "0.002", "¥0.014"),
        ("en", "JPY", "150", "10", "¥1,500"),
        ("en", "JPY", "150", "0.002", "¥0.3"),
    ],
)
def test_money_is_in_the_workspaces_currency_and_the_readers_format(tag, code, rate, usd, shown):
    reader = Reader.of(workspace(currency=Currency(code=code, per_usd=Decimal(rate))), tag)
    assert reader.money(Decimal(usd)) == shown


def test_dates_are_local_and_in_the_workspaces_time_zone():
    lisbon = workspace(timezone="Europe/Lisbon")
    assert Reader.of(lisbon, "es").moment(NOON) == "15 de mayo de 2026, 13:00"
    assert Reader.of(lisbon, "zh").moment(NOON) == "2026年5月15日 13:00"


@pytest.mark.parametrize("tag", [None, "", "de-DE", "*", "es-ZZZZZZZZZ-1-2-3", "es-u-ca-gregory"])
def test_a_language_we_lack_falls_back_to_the_workspaces(tag):
    reader = Reader.of(workspace(language="es"), tag)
    assert (reader.language, reader.number(0.5)) == ("es", "0,5")


@pytest.mark.parametrize(("seconds", "shown"), [(0.001, "<0.1 s"), (1.26, "1.3 s"), (59.99, "1 min 0 s")])
def test_times_are_short(seconds, shown):
    assert Reader().seconds(seconds) == shown
