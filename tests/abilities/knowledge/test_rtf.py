import pytest

from chat_app.abilities.knowledge.blocks import Unreadable
from chat_app.abilities.knowledge.readers import read_document
from tests.support.office import lines, rtf


@pytest.mark.parametrize(
    ("body", "read"),
    [
        (r"Pass {\strike 25}15", "Pass 15"),
        (r"Pass \v 7\v0 15", "Pass 15"),
        (r"Pass {\deleted 25}{\revised 15}", "Pass 15"),
        (r"Plan 19{\super 99} CO{\sub 2}", "Plan 19⁹⁹ CO₂"),
        (r"Caf\'e9 \u8364? {\f1\'bc\'db} \u-10179?\u-8704? \{x\}", "Café € 价 😀 {x}"),
        (r"Wifi {\f2\'fc}", "Wifi ✓"),
        (r"{\listtext 3.\tab}\ls1 Faulty goods", "3. Faulty goods"),
        (r"Entry 40{\super\chftn}{\footnote\chftn Not in May}", "Entry 40 (Not in May)"),
        (r'{\field{\*\fldinst HYPERLINK "x"}{\fldrslt Book}} now{\*\annotation Too soon?}', "Book now"),
        (r"{\pict\bin3 }}}}A map", "A map"),
        (r"{\shp{\*\shpinst{\sp{\sn x}}{\shptxt Free}}{\shprslt Free}}", "Free"),
        (r"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres1}}}} Pets", "☒ Pets"),
        (r"\s1 Prices\par", "## Prices"),
    ],
)
def test_text_reads_as_it_is_shown(body, read):
    assert lines("a.rtf", rtf(body)) == [read]


def test_cells_find_their_columns_by_their_edges():
    body = (
        r"\trowd\cellx1000\cellx2000\cellx3000\intbl Zone\cell Adult\cell Child\cell\row"
        r"\trowd\clvmgf\cellx1000\cellx2000\cellx3000\intbl Isles\cell 14\cell\cell\row"
        r"\trowd\clvmrg\cellx1000\cellx3000\intbl\cell 29\cell\row\pard One way.\par"
    )
    assert lines("a.rtf", rtf(body)) == [
        "Zone: Isles; Adult: 14",
        "Zone: Isles; Adult: 29; Child: 29",
        "One way.",
    ]


def test_the_stored_title_names_the_document():
    assert read_document("a.rtf", rtf(r"{\info{\title Fares}{\author Ana}}Entry is 5.")).title == "Fares"


def test_a_file_that_is_cut_short_is_refused():
    with pytest.raises(Unreadable, match="corrupt"):
        lines("a.rtf", rtf("Entry is 50.")[:-3])
