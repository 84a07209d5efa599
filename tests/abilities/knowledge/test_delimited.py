import pytest

from chat_app.abilities.knowledge.blocks import Unreadable
from tests.support.office import lines

ROOMS = "Room,Night\nLoft,90\nCabin,60\n"


@pytest.mark.parametrize(
    ("text", "last"),
    [
        (ROOMS + "\nExtra,Deposit\nKayak,350", "Extra: Kayak; Deposit: 350"),
        (ROOMS + "\nHire\nExtra,Day,Deposit\nKayak,20,350", "Extra: Kayak; Day: 20; Deposit: 350"),
        (ROOMS + "\nNights,1,3,7\nTent,20,55,120", "Nights: Tent; 1: 20; 3: 55; 7: 120"),
        (ROOMS + "\nTent,20\nHut,30", "Room: Hut; Night: 30"),
        (ROOMS + "\nQuestion,Answer\nDogs?,Welcome on a lead", "Question: Dogs?; Answer: Welcome on a lead"),
        ("Room,Night,,Extra,Deposit\nLoft,90,,Bike,200\nCabin,60,,Kayak,350", "Extra: Kayak; Deposit: 350"),
        ("Room,Beds,,Low,High\nLoft,2,,90,120\nHut,4,,60,80", "Room: Hut; Beds: 4; Low: 60; High: 80"),
        ("Room,Price,Size\n,€,m²\nLoft,90,40", "Room: Loft; Price €: 90; Size m²: 40"),
        (
            ",Low,,High,\nRoom,Adult,Child,Adult,Child\nLoft,9,4,,6",
            "Room: Loft; Low Adult: 9; Low Child: 4; High Child: 6",
        ),
        (
            "Year,Beds,,Low,High\n,,,from,from\n2029,2,,90,120\n2030,4,,60,80",
            "Year: 2030; Beds: 4; Low from: 60; High from: 80",
        ),
        (
            "Town,Ana,,Li,\n,Votes,%,Votes,Share\nVigo,60,60,40,40",
            "Town: Vigo; Ana Votes: 60; Ana %: 60; Li Votes: 40; Li Share: 40",
        ),
        ("Made,today\nBy,Ana\nRoom,Beds,Night\nLoft,2,90", "Room: Loft; Beds: 2; Night: 90"),
        ("Arrival,from 15:00\nParking,12 euros", "Parking: 12 euros"),
        (
            'Room,Notes\nLoft,"Two\nfloors"\nHut,A TV of 32" and a desk',
            'Room: Hut; Notes: A TV of 32" and a desk',
        ),
        ("Room,Night,Notes\nLoft,90\nHut,60,Cold", "Room: Hut; Night: 60; Notes: Cold"),
    ],
)
def test_every_value_has_the_name_of_its_own_column(text, last):
    assert lines("a.csv", text.encode())[-1] == last


@pytest.mark.parametrize("after", ["", "Hut,Cold\n", 'Hut,"Cold, dark"\nTent,Wet\n'])
def test_an_unclosed_quote_names_its_line(after):
    with pytest.raises(Unreadable, match="line 4 is never closed"):
        lines("a.csv", f'Room,Notes\nBarn,"Two\nfloors"\nLoft,"Bright\n{after}'.encode())


@pytest.mark.parametrize("row", ["Loft,1,200,2", "Loft,Dear, in May,Two"])
def test_an_unquoted_separator_that_would_move_values_names_its_line(row):
    with pytest.raises(Unreadable, match="Line 2 has 4 values, but the lines above it have 3"):
        lines("a.csv", f"Room,Price,Beds\n{row}\nHut,60,4\n".encode())


def test_a_header_far_wider_than_its_many_rows_is_refused():
    with pytest.raises(Unreadable, match="far larger than the file"):
        lines("a.csv", b"a," * 5000 + b"a\n" + b"Tea,3\n" * 5000)
