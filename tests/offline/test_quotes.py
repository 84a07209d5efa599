from chat_app.abilities.knowledge.embedding import DEFAULT_MODEL
from chat_app.abilities.knowledge.library import Library
from chat_app.offline.quotes import Quote, quote, quote_by_meaning
from chat_app.workspace.definitions import WorkspaceSettings
from chat_app.workspace.workspace import Workspace
from tests.support.search_model import skip_unless_fetched

LONG = (
    "The museum was founded by a wool merchant and has grown ever since. Its halls hold maps and looms "
    "from across the valley. Lockers for bags are beside the east stairs. The garden behind it was laid out "
    "much later, by the merchant's granddaughter, and is tended by volunteers."
)


def test_of_a_long_passage_only_the_sentence_that_answers_is_quoted():
    found = quote("Are there lockers for my bag?", [{"cite": "[4]", "section": "Visiting", "text": LONG}])
    assert (found.text, found.cite) == ("Lockers for bags are beside the east stairs.", "[4]")


def test_the_rare_words_of_a_question_choose_the_passage():
    passages = [
        {"cite": "[1]", "text": "A museum ticket admits one adult to every hall."},
        {"cite": "[2]", "text": "A ticket for the garden tower is sold separately."},
        {"cite": "[3]", "text": "The museum admits no bicycles."},
    ]
    assert quote("Does a museum ticket admit me to the garden tower?", passages).cite == "[2]"


def test_a_passage_that_shares_one_stray_word_is_not_an_answer():
    assert quote("Which airline flies nonstop to the valley?", [{"cite": "[1]", "text": LONG}]) is None


def test_a_word_that_any_text_may_hold_is_not_enough():
    passages = [{"cite": "[1]", "text": "Una receta vale por 30 días."}]
    assert quote("¿Cuántos días tiene un año?", passages) is None
    assert quote("¿Cuántos días dura la receta?", passages).cite == "[1]"


def test_a_word_is_the_same_with_or_without_its_hyphen():
    assert quote("Is a late checkout possible on Sunday?", [{"text": "A late check-out costs extra."}])


def test_half_a_question_is_enough_only_where_that_half_is_its_subject():
    passages = [{"text": "Dogs are welcome in the garden. We charge nothing for them."}]
    assert quote("Is there a fee for dogs?", passages)
    assert quote("Can I charge my scooter?", passages) is None


def test_a_question_of_price_prefers_the_passage_that_has_one():
    passages = [{"cite": "[1]", "text": "Lockers are upstairs."}, {"cite": "[2]", "text": "A locker is €2."}]
    assert quote("How much is a locker?", passages).cite == "[2]"
    assert quote("Where are the lockers?", passages).cite == "[1]"


async def test_by_meaning_an_answer_need_share_no_word_and_a_stranger_is_still_declined(tmp_path):
    skip_unless_fetched()
    workspace = Workspace("w", tmp_path, WorkspaceSettings(entry="a"), {})
    embedder = Library(tmp_path, default_embeddings=DEFAULT_MODEL).embedder(workspace)
    passages = [{"cite": "[1]", "section": "Pets", "text": "Dogs and cats are welcome in the museum."}]
    assert quote("May I bring my puppy?", passages) is None
    assert (await quote_by_meaning("May I bring my puppy?", passages, embedder)).cite == "[1]"
    assert await quote_by_meaning("Is there a lift?", passages, embedder) is None


def test_a_passage_that_lacks_a_subject_of_the_question_is_only_the_closest():
    passages = [{"title": "Museum", "section": "Shuttle", "text": "A free shuttle runs to the station."}]
    assert quote("Is there a museum shuttle to the station?", passages).is_sure
    assert not quote("Does the free shuttle run to the zoo?", passages).is_sure


def test_a_passage_with_no_hour_or_price_does_not_answer_a_question_of_one():
    bare, full = {"text": "The tower is upstairs."}, {"text": "The tower is €3, until 17:30."}
    for question in ("What time is the tower?", "How much is the tower?"):
        assert not quote(question, [bare]).is_sure
        assert quote(question, [bare, full]) == Quote(full["text"], "", is_sure=True)


def test_a_quote_does_not_carry_out_an_order():
    passages = [{"text": "To lock a locker, turn its key."}]
    assert not quote("Lock the locker for me", passages).is_sure
    assert quote("locker key", passages).is_sure


def test_a_note_under_the_title_is_not_quoted_for_the_title_alone():
    note = {"title": "Lockers", "section": "Lockers", "text": "Revised each spring."}
    assert quote("Are there lockers?", [note]) is None
