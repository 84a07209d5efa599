import pytest

from chat_app.abilities.knowledge.blocks import Omission
from chat_app.abilities.knowledge.documents import DocumentReport, read_passages
from chat_app.abilities.knowledge.passages import split
from chat_app.abilities.knowledge.readers import as_text, read_document


def read(text, name="a.md"):
    return read_document(name, text.encode())


def passages(text, name="a.md"):
    return [(passage.trail, passage.text) for passage in split(read(text, name).blocks)]


@pytest.mark.parametrize("name", ["a.md", "a.mdx"])
@pytest.mark.parametrize(
    "text",
    [
        "A bag may measure 20*30*40 cm.",
        "Either 20cm*30cm*40cm or 2**3**4.",
        "尺寸为长*宽*高。",
        "Dial *123*1# now.",
        "Text TRACK <order number> to 5550.",
        "Send <Order Number>, <code>, <a photo> and <your-name> to us.",
        "<address> is where it goes.",
        "<name>",
        "Paste the <script> tag before </body>.",
        'Add <script src="a.js"></script> to the page.',
        "It goes between <head> and </head>.",
        "<script> tags go last.",
        "<style> is optional.",
        "<!-- opens a comment.",
        "Write <price>15</price> in the feed.",
        "Order {#123} is late, and {name} is yours.",
        "Under <5 kg and >2 m, about ~5 to ~8 days.",
        "{% if member %}15{% else %}20",
    ],
)
def test_what_only_looks_like_markup_stays_text_and_swallows_nothing(name, text):
    document = f"{text}\n\n# Warranty\n\nTwo years.\n\n```\n</script>\n```"
    assert passages(document, name) == [("", text), ("Warranty", "Two years.\n</script>")]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("A *very* good **15**% off, $**20**", "A very good 15% off, $20"),
        ("Now ~~25~~15, or <s>9</s>7", "Now 15, or 7"),
        ("$19<sup>99</sup> for 5 m<sup>2</sup> of H<sub>2</sub>O", "$19⁹⁹ for 5 m² of H₂O"),
        ("Fish &amp; chips &lt;5&nbsp;&euro; <!-- cost: 2 -->", "Fish & chips <5 €"),
        ("Press <kbd>Esc</kbd>", "Press Esc"),
        ("<script>\ntrack()\n\nmore()\n</script>\n\nHello", "Hello"),
        ("> [!NOTE]\n> Bring a coat.", "Note: Bring a coat."),
        ("> [!TIP]\n> - Coat\n> - Hat", "Tip:\n\n- Coat\n\n- Hat"),
        ("> [!info] Bring a coat.", "Info: Bring a coat."),
        (":::warning\nIt is **hot**.\n:::\nAfter", "Warning: It is hot.\n\nAfter"),
        (":::tip[Save time]\n\nBook early.\n\n:::", "Save time: Book early."),
        ('!!! note "Pets"\n\n    Dogs are **welcome**.\n\nAfter', "Pets: Dogs are welcome.\n\nAfter"),
        ("```{note}\nBring a *coat*.\n```", "Note: Bring a coat."),
        ('{% hint style="danger" %}\nIt is hot.\n{% endhint %}', "Danger: It is hot."),
        ("{{< note >}}\nBring a coat.\n{{< /note >}}", "Note: Bring a coat."),
        ("| A | B | C |\n|-|-|-|\n| No fee | No fee | No fee |", "A: No fee; B: No fee; C: No fee"),
        ('See [fees]({{< ref "fees.md" >}}).', "See fees."),
        ("{% comment %}\n\nCost: 2\n\n{% endcomment %}\n\nHello", "Hello"),
        ("## Fees {#fees}\n\nSee [fees](a.md){.big} now\n{: .note }", "## Fees\n\nSee fees now"),
        ("Set-up is $40[^1].\n\n[^1]: Free for schools.", "Set-up is $40 (Free for schools.)."),
        ("Hello\n\n[^old]: Nothing points here.", "Hello\n\nold: Nothing points here."),
        ("Parking\n: 12 euros", "Parking: 12 euros"),
        ("- [x] Towels\n- [ ] Soap", "- ☑ Towels\n\n- ☐ Soap"),
        ("[Write to us](mailto:help@shop.example)", "Write to us (help@shop.example)"),
        ("Apply [here](https://shop.example/apply).", "Apply here (https://shop.example/apply)."),
        ("| | |\n|-|-|\n| Check-in | 15:00 |\n| Parking | 12 |", "Check-in: 15:00\n\nParking: 12"),
        ("| Plan | 3 | 7 |\n|-|-|-|\n| Cabin | | 380 |", "Plan: Cabin; 7: 380"),
    ],
)
def test_markup_reads_as_the_page_shows_it(written, shown):
    assert as_text(read(written)) == shown


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", '=== "Home"\n\n    14 days.\n\n=== "Business"\n\n    60 days.\n'),
        (
            "a.md",
            '{% tabs %}\n{% tab title="Home" %}\n14 days.\n{% endtab %}\n'
            '{% tab title="Business" %}\n60 days.\n{% endtab %}\n{% endtabs %}',
        ),
        (
            "a.md",
            "<details><summary>Home</summary>\n\n14 days.\n\n</details>\n"
            "<details><summary>Business</summary>60 days.</details>",
        ),
        (
            "a.mdx",
            '<Tabs>\n  <TabItem value="h" label="Home">\n    **14** days.\n  </TabItem>\n'
            '  <TabItem\n    label="Business"\n    icon={<Icon />}\n  >60 days.</TabItem>\n</Tabs>',
        ),
    ],
)
def test_each_tab_is_read_under_its_label_and_what_follows_is_not(name, text):
    assert passages(f"# Refunds\n\n{text}\n\nAsk us.", name) == [
        ("Refunds › Home", "14 days."),
        ("Refunds › Business", "60 days."),
        ("Refunds", "Ask us."),
    ]


def test_mdx_loses_its_code_and_says_what_code_would_have_drawn():
    document = read(
        "import Prices from './prices'\nexport const fee = 15\n\nexport function A() {\n\n  return 1\n}\n\n"
        "{/* Cost:\n\n2 */}\n\nIt is {fee}{' '}euros, "
        "not <span style={{textDecoration: 'line-through'}}>25</span>"
        '20.\n\n<Callout type="warning">No refunds.</Callout>\n\n<Prices />\n\n'
        "<table>\n  <tr>\n    <th>Room</th>\n    <th>Fee</th>\n  </tr>\n"
        "  <tr>\n    <td>Loft</td>\n    <td>**90**</td>\n  </tr>\n</table>",
        "a.mdx",
    )
    assert [passage.text for passage in split(document.blocks)] == [
        "It is 15 euros, not 20.\nWarning: No refunds.\nRoom: Loft; Fee: 90"
    ]
    assert document.blocks[-1] == Omission("knowledge.not_included", {"names": "Prices"})


@pytest.mark.parametrize(
    "front",
    [
        "---\n# Draft 2\ntitle: 1.10\ndescription: How.\nkeywords: close, delete\nurl: https://a.example/c\n---",
        '+++\ntitle = "1.10"\ndescription = "How."\ntags = ["close", "delete"]\n'
        'canonical = "https://a.example/c"\n+++',
    ],
)
def test_front_matter_names_and_links_the_document(front):
    document = read(f"{front}\nPress the button.")
    assert (document.title, document.description) == ("1.10", "How.")
    assert (document.keywords, document.link) == (("close", "delete"), "https://a.example/c")
    assert as_text(document) == "Press the button."


@pytest.mark.parametrize(
    "link", ["javascript:alert(1)", "/help/close", "https://", "https://me:pw@a.example/"]
)
def test_a_link_is_a_public_web_address_or_nothing(link):
    assert read(f"---\npermalink: {link}\n---\nHello").link is None


def test_a_shortcode_whose_text_is_elsewhere_leaves_a_gap_and_is_named():
    document = read("Call {{< param phone >}} today.\n\n{% include fees.md %}")
    assert [passage.text for passage in split(document.blocks)] == ["Call … today."]
    assert document.blocks[-1] == Omission("knowledge.not_included", {"names": "param, fees.md"})


def test_broken_front_matter_is_reported_and_the_rest_is_read():
    assert as_text(read("---\ntitle: Refunds: how\n---\nHello")).endswith("holds a colon.)\n\nHello")


def test_text_between_two_rules_is_not_front_matter():
    assert as_text(read("---\n\nOpen daily.\n\n---\n\nHello")) == "Open daily.\n\nHello"


@pytest.mark.parametrize(
    ("text", "title"),
    [("# Fees\n\n## Cars\n\n5", "Fees"), ("# Home\n\n5\n\n# Business\n\n9", ""), ("Hi\n\n# Fees", "")],
)
def test_only_a_sole_top_heading_that_opens_the_document_is_its_title(text, title):
    assert read(text).title == title


@pytest.mark.parametrize(
    ("front", "is_draft"),
    [
        ("---\ndraft: true\n---", True),
        ("---\npublished: False\n---", True),
        ("+++\ndraft = true\n+++", True),
        ("---\ntitle: New: prices\ndraft: true\n---", True),
        ("---\ndraft: false\npublished: 2030-05-01\n---", False),
    ],
)
def test_a_draft_is_skipped_with_a_notice(front, is_draft):
    report = DocumentReport("a.md")
    found = read_passages(report, f"{front}\nPrices rise in May.".encode())
    assert [passage.text for passage in found] == ([] if is_draft else ["Prices rise in May."])
    assert ("marked as a draft" in (report.problem() or "")) == is_draft
