"""Find the credentials in URLs and the e-mail addresses in text, and take them out."""

import re
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import unquote

REDACTED = "REDACTED"  # it means nothing to Markdown, a shell or a URL
Span = tuple[int, int]

SECRET_NAME = re.compile(
    r"token|secret|passw|passphrase|pwd|credential|signature|jwt|session|key(?!word)"
    r"|(?<![a-z])(sig|auth|authorization|pass|pw|pin|code|sid|salt|dsn)(?![a-z])",
    re.IGNORECASE,
)
_URL = re.compile(r"""://(?:[^\s"'<>`\\]|'(?=[^\s"'<>`/]{0,100}@))+""")
# A password may hold a `/` or a `#` that nobody escaped. A port is no password.
_USER = re.compile(r"[^/?#:]*+:(?!\d+[/?#])[^@]*+(@[^/?#@]*+)*(?=@)|[^/?#]*(?=@)")
_PARAMETER = re.compile(r"[?#&;]([^?#&;=]*+)=?([^?#&;]*+)")
_SEGMENT = re.compile(r"(?<=/)[^/]+")
_BEFORE_A_TOKEN = re.compile(r"/(t|tokens?|\w*keys?|secrets?|auth|\w*hooks?|services)/", re.I)
_KNOWN_TOKEN = re.compile(
    r"(gh[pousr]_|github_pat_|glpat-|xox\w-|[sr]k_(live|test)_|pypi-Ag|AKIA|eyJ|bot\d+:)[\w-]{8}"
)
_HEX_OR_WORDS = re.compile(r"[0-9a-f]+|[0-9A-F]+|([A-Z]?[a-z]++)+\d*")
_PLACEHOLDER = re.compile(
    rf"(?i)|{REDACTED}|user(name)?|git|pass(word|wd)?|pwd?|secret|token|key|value|foo|bar"
    r"|[x*.]+|\$?\{.*|\[.*\]|%(s|\(.*)|(?-i:\$[A-Z_]+)"
)
_ADDRESS = re.compile(
    rf"(?<![\w.+%\[\]-])(?!{REDACTED}@)[\w.+%\[\]-]+?(@|%40)([\w-]+\.)+[^\W\d_]{{2,}}+(?![\w-])"
    r"|(?<=<)[^\s<>@]+@[^\s<>]+(?=>)"
)


def without_addresses(text: str) -> str:
    return _ADDRESS.sub(REDACTED, text) if "@" in text or "%40" in text else text


def without_credentials(text: str) -> str:
    return redact(text, list(credentials_in(text))) if "://" in text else text


def public_url(url: str) -> str:
    """Give an address that still leads there, without the user and the query that let one in."""
    return re.sub(r"(?<=://)[^/]*@", "", url if not any(credentials_in(url)) else url.split("?")[0])


def redact(text: str, spans: list[Span]) -> str:
    """Put one mark in the place of each run of these spans."""
    parts: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not parts:
            parts += [text[done:start], REDACTED]
        done = max(done, end)
    return "".join([*parts, text[done:]])


def credentials_in(text: str) -> Iterator[Span]:
    """Find each credential of a URL: before its host, in its path, its query or its fragment."""
    for url in _URL.finditer(text):
        start, end = url.start() + 3, url.start() + len(url[0].rstrip(".,;:!?)"))
        if user := _USER.match(text, start, end):
            name, colon, password = user[0].partition(":")
            is_real = not _PLACEHOLDER.fullmatch(password if colon and password else name)
            if is_real or looks_random(name):
                yield user.span()
            start = user.end()
        query = start + len(re.split("[?#;]", text[start:end], maxsplit=1)[0])
        keyword = _BEFORE_A_TOKEN.search(text, start, query)
        for segment in _SEGMENT.finditer(text, start, query):
            is_announced = keyword and segment.start() >= keyword.end()
            if looks_random(segment[0]) or (is_announced and _could_be_a_token(segment[0])):
                yield segment.span()
        for parameter in _PARAMETER.finditer(text, query, end):
            name, value = parameter[1], unquote(parameter[2])
            is_named = SECRET_NAME.search(name) and not _PLACEHOLDER.fullmatch(value)
            is_url = value.count("://") in (1, 2)  # such as where to go next
            if is_named or looks_random(value) or (is_url and any(credentials_in(value))):
                yield parameter.span(2)
            elif looks_random(name):
                yield parameter.span(1)


def looks_random(text: str) -> bool:
    """Tell a generated token from words. Hexadecimal passes, as every commit's id is that."""
    if _KNOWN_TOKEN.match(text):
        return True
    for run in re.findall(r"[A-Za-z0-9]{16,}", text):
        kinds = [(character.isupper(), character.isdigit()) for character in run]
        # Random letters and digits change their kind three times in five.
        changes = sum(left != right for left, right in pairwise(kinds))
        if changes > 0.4 * len(run) and not _HEX_OR_WORDS.fullmatch(run):
            return True
    return False


def _could_be_a_token(segment: str) -> bool:
    runs = re.findall(r"[A-Za-z0-9]{10,}", segment)
    return "." not in segment and any(not re.fullmatch(r"\d+|([A-Z]?[a-z]++)+", r) for r in runs)
