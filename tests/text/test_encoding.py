import pytest

from chat_app.text.encoding import decode


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Sala;Precio\nFocus;25 €\n", "cp1252"),
        ("Item,Price\nTea,£2.50\n", "cp1252"),
        ("Room;Size\nLoft;25 m²\n", "cp1252"),
        ("Late check-out costs €30.", "cp1252"),
        ("plain " * 50_000 + "Atención al cliente, mañana", "cp1252"),
        ("这本书有货吗？需要多少钱？", "gb18030"),
        ("año 好", "utf-8-sig"),
        ("año 好", "utf-16"),
        ("", "utf-8"),
    ],
    ids=lambda value: value[:12],
)
def test_text_reads_as_it_was_saved(text, encoding):
    assert decode(text.encode(encoding)) == text
