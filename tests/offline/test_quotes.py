from chat_app.offline.quotes import quote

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
