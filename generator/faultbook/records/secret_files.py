"""Know the files that hold secrets by convention, and mask their values in other text."""

import functools
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote

from faultbook.redaction import SECRET_NAME, Span, credentials_in, looks_random, redact

_DATA = r"(json|ya?ml|toml|ini|cfg|conf|txt|env|properties)"
_SECRET_FILE = re.compile(
    r"(.*/)?("
    r"\.env([._-][^/]*)?|[^/]*\.env(\.[^/]*)?|\.envrc([._-][^/]*)?|\.flaskenv|\.dev\.vars"
    r"|[._]netrc|\.(pgpass|pypirc|npmrc|git-credentials|htpasswd|my\.cnf|s3cfg|boto|dockercfg)"
    r"|\.?vault[._-]pass[^/]*|\.vault-token|kubeconfig|\.kube/config|\.docker/config\.json"
    r"|id_(rsa|dsa|ecdsa|ed25519)[^/]*|[^/]*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx)"
    rf"|\.?(secrets?|credentials?)|([^/]*[._-])?(secrets?|credentials?)([._-][^/]*)?\.{_DATA}"
    r"|(client_secret|service[_-]?account)[^/]*\.json|[^/]*\.tf(vars|state)(\.[^/]*)?"
    r"|\.(envs|secrets|ssh|aws|gnupg)/.*"
    r")",
    re.IGNORECASE | re.DOTALL,
)
_MEANT_TO_BE_READ = re.compile(
    r"(?i)\.(pyi?|pub|md|rst)$|[._-](example|sample|template|dist)\b[^/]*$"
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.{0,20000}?)(-----END|\Z)", re.S
)
_KEY_LINE = re.compile(r"(?<!\\)[A-Za-z0-9+/=]{16,}")
_ARMOURED = re.compile(r"-----BEGIN .*?-----END [^\n\\\"']*", re.DOTALL)
_SETTING = re.compile(
    r"""(?<![\w.-])([\w.-]++)["']?[ \t]*+(?:=|:(?!//))[ \t]*+"""
    r"""(?:"((?:\\.|[^"\\])*+)"|'([^']*+)'|([^\s{\[].*))"""
)
# As in .netrc and .pgpass.
_PASSWORD_FIELD = re.compile(r"(?m)^(?!#)(?:.*\bpassword +|(?:[^\s:=]+:){4})([^\s=:]\S*)")
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z]{0,9}")
_NO_SECRET = re.compile(r"(?i)true|false|none|null|yes|off|\$\{?\w+\}?")
_SHORTEST_VALUE, _SHORTEST_CREDENTIAL = 6, 3  # shorter ones stand everywhere by chance
_PIECE = 8
_LONG = 60  # of a longer credential, only every eighth piece is kept
_CUT = re.compile(r"\.\.\.|…")


@functools.lru_cache(maxsize=2**17)  # every version of a repository has nearly the same paths
def is_secret_file(path: str) -> bool:
    return _SECRET_FILE.fullmatch(path) is not None and not _MEANT_TO_BE_READ.search(path)


@dataclass(frozen=True)
class Secrets:
    """What must not be shown of one record."""

    values: frozenset[str] = frozenset()  # masked in output, where they stand as a word
    credentials: frozenset[str] = frozenset()  # no chance makes these: masked anywhere, and in part
    published: str = ""  # the record's own code, whose URLs are its author's data

    @classmethod
    def in_file(cls, content: bytes) -> "Secrets":
        """Take the values of a file of settings or keys, in any of the usual formats."""
        text = content.decode(json.detect_encoding(content), "replace").replace("\r\n", "\n")
        values, credentials = set[str](), {text[start:end] for start, end in _key_lines(text)}
        for name, value in _settings(_ARMOURED.sub("", text)):
            is_credential = not name or SECRET_NAME.search(name) or looks_random(value)
            shortest = _SHORTEST_CREDENTIAL if is_credential else _SHORTEST_VALUE
            if len(value) >= shortest and not _NO_SECRET.fullmatch(value):
                is_distinct = is_credential and _is_distinct(value)
                (credentials if is_distinct else values).update(_spellings(value))
        return cls(frozenset(values), frozenset(credentials))

    @classmethod
    def of_all(cls, parts: Iterable["Secrets"]) -> "Secrets":
        parts = list(parts)
        return cls(
            frozenset[str]().union(*(part.values for part in parts)),
            frozenset[str]().union(*(part.credentials for part in parts)),
        )

    def with_credentials_of(self, texts: Iterable[str]) -> "Secrets":
        """Learn the credentials in these texts' URLs, to know them where a URL is cut short."""
        found = (text[a:b].rpartition(":")[2] for text in texts for a, b in self._in_urls(text))
        return replace(self, credentials=self.credentials.union(filter(_is_distinct, found)))

    def mask_source(self, text: str) -> str:
        """Mask credentials in code or prose. Ordinary values there are no secret's doing."""
        spans = self._certain(text)
        return redact(text, spans) if spans else text

    def mask_output(self, text: str) -> str:
        """Mask every value in what a run printed, and what pytest left of one that it cut."""
        spans = [*self._certain(text), *self._pieces_in(text), *self._ends_at_cuts(text)]
        for value in self.values:
            spans += [span for span in _places(value, text) if _stands_alone(text, *span)]
        return redact(text, spans) if spans else text

    def mask_name(self, check: str) -> str:
        """Mask a check's name. Only a test's parameters come from the run."""
        function, bracket, parameters = check.partition("[")
        return function + bracket + self.mask_output(parameters)

    def _certain(self, text: str) -> list[Span]:
        whole = (span for value in self.credentials for span in _places(value, text))
        return [*whole, *self._in_urls(text), *_key_lines(text)]

    def _in_urls(self, text: str) -> list[Span]:
        spans = credentials_in(text) if "://" in text else ()
        return [(a, b) for a, b in spans if not self._is_published(text[a:b])]

    def _is_published(self, credential: str) -> bool:
        return all(part in self.published for part in credential.split(":"))

    @functools.cached_property
    def _pieces(self) -> set[str]:
        return {
            value[start : start + _PIECE]
            for value in self.credentials
            for start in range(0, len(value) - _PIECE + 1, _PIECE if len(value) > _LONG else 1)
        }

    def _pieces_in(self, text: str) -> Iterator[Span]:
        starts = range(len(text) - _PIECE + 1) if (pieces := self._pieces) else ()
        found = [
            (start, start + _PIECE) for start in starts if text[start : start + _PIECE] in pieces
        ]
        # A piece that is an ordinary word, such as the "password" of "password123", tells nothing.
        return (span for span in found if not _is_a_word(text, *span))

    def _ends_at_cuts(self, text: str) -> Iterator[Span]:
        for cut in _CUT.finditer(text):
            for value in self.credentials:
                for size in range(_SHORTEST_CREDENTIAL, min(len(value), 2 * _PIECE)):
                    if text.endswith(value[:size], 0, cut.start()):
                        yield cut.start() - size, cut.start()
                    if text.startswith(value[-size:], cut.end()):
                        yield cut.end(), cut.end() + size


def _settings(text: str) -> Iterator[tuple[str, str]]:
    """Yield each value with its name. A credential that has none gets an empty one."""
    for setting in _SETTING.finditer(text):
        name, bare = setting[1], setting[4]
        value = re.sub(r"\s+#.*|,?\s*$", "", bare) if bare else setting[2] or setting[3] or ""
        yield from ((name, line.strip()) for line in value.split("\n"))
    yield from (("", password) for password in _PASSWORD_FIELD.findall(text))
    for line in _SETTING.sub("\n", text).split("\n"):
        if len(words := line.strip(" \t-,\"'").split()) == 1 and len(words[0]) >= _PIECE:
            yield from [("", words[0])] * (not re.search(r"^[#\[]|:$|://", words[0]))
    for start, end in credentials_in(text):
        yield "", unquote(text[start:end].rpartition(":")[2])


def _key_lines(text: str) -> list[Span]:
    keys = _PRIVATE_KEY.finditer(text) if "PRIVATE KEY" in text else ()
    return [line.span() for key in keys for line in _KEY_LINE.finditer(text, *key.span(1))]


def _is_distinct(value: str) -> bool:
    """Tell whether a value is unlikely to stand in code or output for any other reason."""
    is_ordinary = _PLAIN_WORD.fullmatch(value) or (value.isdigit() and len(value) < _PIECE)
    return len(value) >= _SHORTEST_VALUE and not is_ordinary and "://" not in value


def _spellings(value: str) -> set[str]:
    """Spell a value as Python, JSON and URLs do, with and without its own escapes."""
    forms = {value, re.sub(r"\\(.)", r"\1", value)}
    escaped = ((repr(f)[1:-1], repr(f.encode())[2:-1], json.dumps(f)[1:-1]) for f in forms)
    return forms.union(*escaped, [quote(value, safe="")])


def _places(value: str, text: str) -> Iterator[Span]:
    start = -1
    while (start := text.find(value, start + 1)) >= 0:
        yield start, start + len(value)


def _stands_alone(text: str, start: int, end: int) -> bool:
    is_after_escape = text[max(0, start - 2) : start] in (r"\n", r"\r", r"\t")
    before = "" if is_after_escape else text[max(0, start - 1) : start]
    return not re.search(r"\w", before + text[end : end + 1])


def _is_a_word(text: str, start: int, end: int) -> bool:
    return _PLAIN_WORD.fullmatch(text[start:end]) is not None and not (
        text[max(0, start - 1) : start].isalnum() or text[end : end + 1].isalnum()
    )
