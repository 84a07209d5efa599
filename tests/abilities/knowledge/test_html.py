import pytest

from chat_app.abilities.knowledge.passages import split
from chat_app.abilities.knowledge.readers import as_text, read_document

ANSWER = "<p>Parcels leave on Mondays, and reach the islands by ferry within nine days of your order.</p>"


def read(page):
    return read_document("a.html", page.encode())


def passages(page):
    return [(passage.trail, passage.text) for passage in split(read(page).blocks)]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("<strike>25</strike>15", "15"),
        ('<span style="TEXT-DECORATION: Line-Through">25</span>15', "15"),
        (
            "<style>.price .was{text-decoration:line-through}</style><p class=price><b class=was>25</b>15",
            "15",
        ),
        ('<span class="line-through">25</span>15', "15"),
        (
            "$19<sup>99</sup> on the 1<sup>st</sup>, 10<sup>-3</sup>, 5<sup>1,2</sup>",
            "$19⁹⁹ on the 1st, 10⁻³, 5^(1,2)",
        ),
        ("<style>.c2{vertical-align:super}</style>$19<span class=c2>99</span>", "$19⁹⁹"),
        ("3<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>kg", "3 1/2 kg"),
        ('$19<span class="cents">99</span>, $29<small>95</small>', "$19 99, $29 95"),
        ('Hi<p style="position:absolute;left:-9999px">a', "Hi"),
        (
            '<div class="ui accordion"><div class=title>Hi</div><div class=content hidden>Yes</div></div>',
            "Hi\n\nYes",
        ),
        ("<span>4</span><span>6</span>", "4 6"),
        (
            "<style>.c1{color:red}</style>20<span class=c1>3</span><span lang=es>0</span>, <b>1</b>5",
            "2030, 15",
        ),
        ('$19<span style="font-size:.6em;position:relative;top:-.33em">99</span>', "$19⁹⁹"),
        ('<span class="old-price">80</span><span class="price">60</span>', "60"),
        ("<p style='display:flex'><span>25</span><span>15</span>", "25 15"),
        ("Text <order number> to <help@shop.example>", "Text <order number> to <help@shop.example>"),
        ('Hi<p style="display : NONE">a<p style="visibility:hidden">b<p class="d-none">c', "Hi"),
        (
            "<style>.internal{display:none}</style>Hi<div class=faq><p class=internal>a</p><p hidden>b</div>",
            "Hi",
        ),
        ("<style>@media print{p{display:none}} body{display:none}</style><p>Hi", "Hi"),
        ("<style>p{display:none} #a{display:block}</style><p id=a>Hi<p>a", "Hi"),
        ('Hi<div class="accordion-item" hidden>Withdrawn</div>', "Hi"),
        ("<p><a onclick=tip()>Why?</a> Because of <b>tides</b>.", "Why? Because of tides."),
        ("<button><h3>Post</h3></button><p>Daily", "### Post\n\nDaily"),
        ("Hi<noscript>Turn scripts on.</noscript>", "Hi"),
        ("<body><noscript><p>A</p><p>B</p><p>C</p></noscript>", "A\n\nB\n\nC"),
        ('<p class="hidden md:block">Hi', "Hi"),
        ("<p>Hi</p></body></html><p>There", "Hi\n\nThere"),
        ("<title>A</title><main>Hi</main>", "Hi"),
        ("Mon 9-17<br>10 Quay St", "Mon 9-17\n10 Quay St"),
        ("<ol type=a start=2><li>A<li value=5>B<li>C</ol>", "b. A\n\ne. B\n\nf. C"),
        ("<ol reversed style='list-style:upper-roman'><li>A<li>B</ol>", "II. A\n\nI. B"),
        ("<dl><dt>Parking<dd>12 euros<dt>Pets:<dd>Free</dl>", "Parking: 12 euros\n\nPets: Free"),
        (
            "Press <img alt=Gear> then <button>Save</button>.<p><img alt=Logo><p><button>Copy</button>",
            "Press [Gear] then Save.",
        ),
        (
            '<a href="tel:+15550100">Call us</a> or <a href="tel:+15550100">555 0100</a>',
            "Call us (+15550100) or 555 0100",
        ),
        ('Get <a href="javascript:go()">this form</a>', "Get this form"),
    ],
)
def test_a_page_reads_as_a_browser_shows_it(written, shown):
    assert as_text(read(written)) == shown


@pytest.mark.parametrize(
    ("rows", "shown"),
    [
        (
            "<tr><th>Check-in<td>from 15:00<tr><th>Parking<td>12 euros",
            "Check-in: from 15:00\nParking: 12 euros",
        ),
        ("<tr><th>Trip<th>Child<th>Car<tr><td>Quay<td><s>9</s><td>55", "Trip: Quay; Car: 55"),
        ("<tr><th>Trip<th hidden>Cost<th>Car<tr><td>Quay<td hidden>9<td>55", "Trip: Quay; Car: 55"),
        ("<tr><th>Trip<th>Child<th>Car<tr><td>Quay<td colspan=2>55", "Trip: Quay; Child: 55; Car: 55"),
        (
            "<thead><tr><th rowspan=2>Trip<th colspan=2>May<tr><th>Child<th>Car</thead>"
            "<tr><td>Quay<td>9<td>55",
            "Trip: Quay; May Child: 9; May Car: 55",
        ),
        (
            "<tr><th>Plan<th><h3>Chat</h3><th>Phone<tr><td>Home"
            "<td><img alt=Yes><td><i class='fa fa-times'></i>",
            "Plan: Home; Chat: Yes; Phone: ✗",
        ),
        ("<tr><th>Trip<th>Fare<tr><td>Quay<td>5<br>200", "Trip: Quay; Fare: 5, 200"),
        ("Open daily<tr><th>Trip<th>Fare<tr><td>Quay<td>5", "Open daily\nTrip: Quay; Fare: 5"),
    ],
)
def test_each_value_in_a_table_stays_with_its_label(rows, shown):
    assert passages(f"<table>{rows}</table>") == [("", shown)]


@pytest.mark.parametrize(
    "fold",
    [
        "<button aria-expanded=false aria-controls=a>Norway?</button><div id=a hidden>Nine days.</div>",
        "<details><summary>Norway?</summary>Nine days.</details>",
        '<a data-bs-toggle="collapse" href="#a">Norway?</a><div id="a" style="display:none">Nine days.</div>',
        "<style>.p{display:none}</style><button class=accordion>Norway?</button>"
        "<div class=p>Nine days.</div>",
        "<div><ul role=tablist><li role=tab>Norway?</ul>"
        "<div><div role=tabpanel hidden>Nine days.</div></div></div>",
    ],
)
def test_a_folded_answer_is_read_under_its_question_and_what_follows_is_not(fold):
    assert passages(f"<h1>Help</h1>{fold}<p>Write to us.") == [
        ("Help › Norway?", "Nine days."),
        ("Help", "Write to us."),
    ]


@pytest.mark.parametrize(
    "chrome",
    [
        "<header><a href=/>Acme</a> Since 1990</header>",
        "<footer>All rights reserved</footer>",
        '<div id="footer">All rights reserved</div>',
        '<div class="cookie-box">We use cookies. <button>Accept</button></div>',
        '<div id="comments"><a href=/ana>Ana</a> says that parcels are free.</div>',
        '<div role="dialog">Join our list</div>',
        '<ul class="main-menu"><li><a href=/>Home</a><li><a href=/shop>Shop</a></ul>',
        "<aside><h3>Related</h3><a href=/a>How long do refunds take?</a></aside>",
        '<div class="article-votes">Was this useful? <button>Yes</button></div>',
    ],
)
def test_the_site_around_a_page_is_left_out(chrome):
    assert passages(f"{chrome}<div><h1>Post</h1>{ANSWER}</div>{chrome}") == passages(f"<h1>Post</h1>{ANSWER}")


@pytest.mark.parametrize(
    "margin",
    [
        "<footer>{}<p>© 2030 Acme</p></footer>",
        '<div class="site-footer"><div class="footer-columns">{}</div></div>',
        '<aside class="sidebar">{}</aside>',
    ],
)
@pytest.mark.parametrize("body", ["main", "div"])
def test_opening_hours_and_contacts_around_a_page_are_read_without_its_menus(margin, body):
    links = "".join(f"<p><a href=/{n}>Our top {n} gifts for this season</a></p>" for n in range(5))
    facts = "<h3>Hours</h3><p>Monday 9:00 to 18:00<p>Sunday closed"
    facts += "<h3>Call</h3><p><a href=tel:5550100>555 0100</a></p>"
    assert passages(f"<{body}><h1>Post</h1>{ANSWER * 2}</{body}>{margin.format(facts + links)}")[1:] == [
        ("Hours", "Monday 9:00 to 18:00\nSunday closed"),
        ("Call", "555 0100"),
    ]


@pytest.mark.parametrize(
    "fold",
    [
        '<div><h3>Norway?</h3><div style="display:none">Nine days.</div></div>',
        '<div class="w-dropdown-toggle">Norway?</div><nav class="w-dropdown-list">Nine days.</nav>',
    ],
)
def test_all_that_stands_under_a_question_is_its_answer(fold):
    assert passages(fold) == [("Norway?", "Nine days.")]


def test_a_hidden_note_beside_an_answer_stays_hidden():
    assert passages("<h3>Norway?</h3><p hidden>Say no.<p>Nine days.") == [("Norway?", "Nine days.")]


@pytest.mark.parametrize(
    ("row", "last"),
    [
        ("<th>Gear<th>Hour<th>Deposit", "Gear: Kayak; Hour: 15; Deposit: 350"),
        ("<td><b>Gear</b><td><b>Hour</b><td><b>Deposit</b>", "Gear: Kayak; Hour: 15; Deposit: 350"),
        ("<td><td><td><tr><td>Gear<td>Hour<td>Deposit", "Gear: Kayak; Hour: 15; Deposit: 350"),
        ("<th>Total<th>20<th>120", "Pitch: Kayak; Night: 15; Week: 350"),
        ("<td><b>Cot</b><td><b>Free</b><td><b>Free</b>", "Pitch: Kayak; Night: 15; Week: 350"),
    ],
)
def test_a_second_header_in_a_table_names_the_rows_under_it(row, last):
    first = "<tr><th>Pitch<th>Night<th>Week<tr><td>Tent<td>20<td>120"
    assert as_text(read(f"<table>{first}<tr>{row}<tr><td>Kayak<td>15<td>350</table>")).endswith(last)


def test_a_grid_of_values_is_a_table_whatever_its_role():
    table = """<table role=presentation><tr style="font-weight:700"><td>Way<td>Days<td>Fee
    <tr><td><p>Card<td><td><p>5</table>"""
    assert passages(table) == [("", "Way: Card; Fee: 5")]


@pytest.mark.parametrize(
    "content",
    [
        '<ul class="menu"><li>Soup, 5</ul>',
        '<div id="cookies">Soup, 5</div>',
        "<aside>Soup, 5</aside>",
        '<div class="subscription operating-hours">Soup, 5 <button>Buy</button></div>',
        "<article><footer>Soup, 5</footer></article>",
        "<form><p>Soup, 5</p></form>",
    ],
)
def test_content_that_is_only_named_like_a_sites_parts_is_kept(content):
    assert "Soup, 5" in as_text(read(f"<h1>Post</h1>{ANSWER}{content}"))


def test_a_page_gives_its_own_title_and_its_canonical_link():
    document = read(
        '<title>Refunds – Acme Help</title><link rel="canonical" href="https://a.example/help/refunds">'
        '<meta name="description" content="Money back.">'
        '<h1>Refunds</h1><main>Use <a href="form">this form</a>.</main>'
    )
    assert (document.title, document.description) == ("Refunds", "Money back.")
    assert document.link == "https://a.example/help/refunds"
    assert as_text(document) == "# Refunds\n\nUse this form (https://a.example/help/form)."
