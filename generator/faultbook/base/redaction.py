"""Find the credentials in URLs and the e-mail addresses in text, and take them out."""

import re
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import unquote

REDACTED = "REDACTED"  # it means nothing to Markdown, a shell or a URL
Span = tuple[int, int]

_SECRET_NAME = re.compile(
    r"secret|passw|passphrase|credential|session_?id|(access|auth)_?code"
    r"|(token|pwd|jwt|signature|key)s?(?![a-z])"
    r"|(?<![a-z])(sig|auth|authorization|pass|pw|pin|sid|salt|dsn)(?![a-z])|^(code|session)$",
    re.IGNORECASE,
)
# Such as `sort_key`, `max_tokens` and `TOKEN_TTL`.
_HARMLESS_NAME = re.compile(
    r"(?<![a-z])(sort|cache|partition|primary|foreign|public|routing|max|min|num|page|next)"
    r"\W?_?(key|token)"
    r"|_(ttl|len|length|size|prefix|suffix|file|path|name|type|timeout|algorithm|backend|enabled)$"
    r"|expir|lifetime",
    re.IGNORECASE,
)
# An HTTP library's error may have only the path and the query.
_URL = re.compile(r"""(?:://|(?=\?[\w.-]+=))(?:[^\s"'<>`\\]|'(?=[^\s"'<>`/]{0,100}@))+""")
# A password may hold a `/` or a `#` that nobody escaped. A port is no password.
_USER = re.compile(r"[^/?#:]*+:(?!\d+[/?#])[^@]*+(@[^/?#@]*+)*(?=@)|[^/?#]*(?=@)")
_PARAMETER = re.compile(r"[?#&;]([^?#&;=]*+)=?([^?#&;]*+)")
_SEGMENT = re.compile(r"(?<=/)[^/]+")
_BEFORE_A_TOKEN = re.compile(
    r"/((t|tokens?|\w*keys?|secrets?|auth)/|(\w*hooks?|services)/([^/]*/){0,3})$", re.IGNORECASE
)
_BEFORE_AN_ID = re.compile(r"(/d|^gist\.github\.com(/[^/]+)?)/$")  # of a shared document
# These say themselves what they are, so they are known outside a URL too.
_KNOWN_TOKEN = re.compile(
    r"(?<![A-Za-z0-9])(gh[pousr]_\w{20}|github_pat_\w{20}|glpat-[\w-]{16}|xox[abprs]-[\w-]{10}"
    r"|[sr]k_live_\w{8}|sk-(proj|ant)-[\w-]{20}|pypi-Ag[\w-]{20}|AKIA[A-Z0-9]{16}|AIza[\w-]{30}"
    r"|bot\d+:[\w-]{12})[\w-]*"
)
_HEX_KEY = re.compile(r"[0-9a-fA-F]{32}")  # a commit's id is longer, or much shorter
_HEX_OR_WORDS = re.compile(r"[0-9a-f]+|[0-9A-F]+|([A-Z]?[a-z]++)+\d*")
_PLACEHOLDER = re.compile(
    rf"(?i)|{REDACTED}|user(name)?|git|pass(word|wd)?|pwd?|secret|token|key|value|foo|bar"
    r"|[x*.]+|\$?\{.*\}|\$?\{[\w.]*[\[(]?|\[.*\]|%(s|\(.*)|(?-i:\$[A-Z_]+)"
)
_ADDRESS = re.compile(
    rf"(?<![\w.+%\[\]-])(?!{REDACTED}@)[\w.+%\[\]-]+?(@|%40)(?!\dx\.)"  # nor is logo@2x.png one
    r"([\w-]+\.)+[^\W\d_]{2,}+(?!\d)"
    r"|(?<=<)[^\s<>@]+@[^\s<>]+(?=>)"
)


def without_addresses(text: str) -> str:
    return _ADDRESS.sub(REDACTED, text) if "@" in text or "%40" in text else text


def without_credentials(text: str) -> str:
    return redact(text, list(credentials_in(text)))


def is_secret_name(name: str) -> bool:
    """Tell whether a setting or a parameter of this name is likely to hold a credential."""
    return bool(_SECRET_NAME.search(name)) and not _HARMLESS_NAME.search(name)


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
    """Find each well-known kind of token, and each credential in any part of a URL."""
    yield from (token.span() for token in _KNOWN_TOKEN.finditer(text))
    for url in _URL.finditer(text):
        start, end = url.start(), url.start() + len(url[0].rstrip(".,;:!?)"))
        if url[0].startswith("://"):
            start += 3
            if user := _USER.match(text, start, end):
                yield from [user.span()] if _is_real_user(user[0]) else []
                start = user.end()
        query = start + len(re.split("[?#;]", text[start:end], maxsplit=1)[0])
        for segment in _SEGMENT.finditer(text, start, query):
            if _is_token(segment[0], text[max(start, segment.start() - 300) : segment.start()]):
                yield segment.span()
        for parameter in _PARAMETER.finditer(text, query, end):
            if _is_secret_parameter(parameter[1], unquote(parameter[2])):
                yield parameter.span(2)
            elif looks_random(parameter[1]):
                yield parameter.span(1)


def looks_random(text: str) -> bool:
    """Tell a generated token from words. Most hexadecimal passes, as every commit's id is that."""
    if _HEX_KEY.fullmatch(text):
        return True
    for run in re.findall(r"[A-Za-z0-9]{16,}", text):
        kinds = [(character.isupper(), character.isdigit()) for character in run]
        # Random letters and digits change their kind three times in five.
        changes = sum(left != right for left, right in pairwise(kinds))
        if changes > 0.4 * len(run) and not _HEX_OR_WORDS.fullmatch(run):
            return True
    return False


def _is_real_user(user: str) -> bool:
    name, _, password = user.partition(":")
    return not _PLACEHOLDER.fullmatch(password or name) or looks_random(name)


def _is_token(segment: str, before: str) -> bool:
    if looks_random(segment):
        return not _BEFORE_AN_ID.search(before)
    if "." in segment or not _BEFORE_A_TOKEN.search(before):
        return False
    runs = re.findall(r"[A-Za-z0-9]{10,}", segment)
    return any(not re.fullmatch(r"\d+|[0-9a-f]{40}|([A-Z]?[a-z]++)+", run) for run in runs)


def _is_secret_parameter(name: str, value: str) -> bool:
    if is_secret_name(name) and not _PLACEHOLDER.fullmatch(value):
        # `key=colour` and `code=404` mean something else.
        return name.lower() not in ("key", "code") or not re.fullmatch(r"[a-z_]+|\w{0,5}", value)
    is_url = value.count("://") in (1, 2) and value.count("?") < 3  # such as where to go next
    return looks_random(value) or (is_url and any(credentials_in(value)))
