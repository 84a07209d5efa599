from decimal import Decimal

import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from chat_app.cli.main import build
from chat_app.views.tokens import Tokenizers, price_text, rough_split
from chat_app.workspace.definitions import Price
from tests.support.turns import workspace

HOUSE = "openai-chat:team/house"


def keep(source, home):
    return CliRunner().invoke(build(), ["tokenizer", HOUSE, str(source)], env={"FRONTDESK_HOME": str(home)})


@pytest.fixture
def tokenizer_file(tmp_path):
    """It knows the word "hi", and spells anything else out in bytes."""
    pieces = ["h", "i", "hi", *(f"<0x{byte:02X}>" for byte in range(256))]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, [("h", "i")], byte_fallback=True))
    tokenizer.decoder = tokenizers.decoders.ByteFallback()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    return tmp_path / "tokenizer.json"


@settings(derandomize=True, deadline=None)
@given(st.text())
def test_the_rough_pieces_make_up_the_whole_text(text):
    assert "".join(piece for piece, _ in rough_split(text).pieces) == text


def test_a_kept_tokenizer_is_exact_for_its_model_and_no_other(tokenizer_file, tmp_path):
    assert keep(tokenizer_file, tmp_path).exit_code == 0
    harbour = workspace(prices={HOUSE: Price(input=2, output=10)})
    _, (house, other) = price_text("hi好hi", [HOUSE, "openai-chat:other"], harbour, Tokenizers(tmp_path))
    assert (house.split.exact_for, house.split.pieces) == (HOUSE, [("hi", 1), ("好", 3), ("hi", 1)])
    assert (house.input_usd, house.output_usd) == (Decimal("0.00001"), Decimal("0.00005"))
    assert (other.split.exact_for, other.input_usd) == (None, None)


def test_a_file_that_is_no_tokenizer_is_refused_and_the_kept_one_stays(tokenizer_file, tmp_path):
    keep(tokenizer_file, tmp_path)
    tokenizer_file.write_text("{}")
    result = keep(tokenizer_file, tmp_path)
    assert result.exit_code == 2 and "No tokenizer was read" in result.stderr
    assert Tokenizers(tmp_path).split("hi", HOUSE).count == 1
