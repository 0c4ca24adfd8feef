"""A slot is safe wherever a theme or another plugin has put it, or the shell is refused."""

import json
from html.parser import HTMLParser
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from faultbook.base.errors import FaultbookError
from faultbook.site.shell import BODY, DESCRIPTION, HEADING, TITLE, Shell

PIECES = [*"<>\"'`&=/\\ \n#?;é😀", "</script>", "</title>", "-->", "onload=x", "javascript:", BODY]
texts = st.lists(st.sampled_from(PIECES), min_size=1).map("".join)


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(page)
        self.close()

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def filled(markup, text, body="", head=""):
    shell = Shell.of(markup + BODY, "stand-in/x/")
    return shell.fill(url="cases/a/", title=text, description=text, head=head, body=body).decode()


@given(texts, st.sampled_from(["", "'", '"']))
def test_an_attribute_holds_the_text_however_it_was_quoted(text, mark):
    page = filled(f"<br>\n<meta content={mark}{DESCRIPTION}{mark} name=description>", text)
    assert Parsed(page).tags == [("br", {}), ("meta", {"content": text, "name": "description"})]


@given(texts)
def test_structured_data_and_a_share_link_hold_the_text(text):
    script = Parsed(filled(f'<script type=application/ld+json>{{"a": "{TITLE}"}}</script>', text))
    assert json.loads(script.text) == {"a": text}
    link = f'<a href="https://a.example/?t={TITLE}&amp;u=stand-in%2Fx%2F">'
    [(_, attributes)] = Parsed(filled(link, text)).tags
    assert parse_qs(urlsplit(attributes["href"]).query) == {"t": [text], "u": ["cases/a/"]}


@pytest.mark.parametrize(
    "markup",
    [
        '<script>document.write("@")</script>',
        "<script/>@</script>",
        "<style>a { content: '@' }</style>",
        "<!-- @ -->",
        '<a href="@">',
        '<a href="javascript:a?@:b">',
        '<a onclick="say(@)" style="@">',
        '<iframe srcdoc="@"></iframe>',
        '<meta http-equiv="refresh" content="@">',
    ],
)
@pytest.mark.parametrize("slot", [TITLE, BODY])
def test_a_slot_is_left_empty_where_no_escaping_is_safe(markup, slot):
    page = filled(markup.replace("@", slot), "words", body="<p>Body</p>")
    assert page == markup.replace("@", "") + "<p>Body</p>"


@pytest.mark.parametrize(
    "page", [f"<a {TITLE}>{BODY}", f"<{TITLE}>{BODY}", "<p>Encrypted</p>", f"<script>{BODY}"]
)
def test_a_shell_that_cannot_be_filled_is_refused(page):
    with pytest.raises(FaultbookError, match="a template or a plugin"):
        Shell.of(page, None)


def test_the_head_and_the_contents_are_filled_without_closing_tags():
    markup = f"<title>{TITLE}</title><body><ul><li><a href=#{HEADING} title={HEADING}>a</a></ul>"
    page = filled(markup, "T", head="<link>", body='<h2 id="one">A "b" &lt;</h2>')
    assert page.startswith(
        '<title>T</title><link><body><ul><li><a href="#one" title="A &quot;b&quot; &lt;">a</a></ul>'
    )
