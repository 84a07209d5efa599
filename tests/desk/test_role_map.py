import pytest

from chat_app.desk.accounts.role_map import read_rules, role_of
from chat_app.store.accounts import Account


@pytest.mark.parametrize(
    ("issuer", "hd", "role"),
    [
        ("id.example.com", None, "user"),
        ("accounts.google.com", None, None),
        ("accounts.google.com", "example.com", "user"),
    ],
)
def test_a_personal_google_account_on_a_work_address_is_not_of_that_domain(issuer, hd, role):
    account = Account("sso-1", "Kim", "kim@example.com", claimed_domain=hd)
    assert role_of(read_rules({"domain:example.com": "user"}), account, issuer) == role
