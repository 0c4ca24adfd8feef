"""Know the files that hold secrets by convention, and find the values in them."""

import functools
import re
from collections.abc import Iterator
from urllib.parse import unquote

from faultbook.base.redaction import Span, credentials_in
from faultbook.records.decoding import skim_text

_DATA = r"(json|ya?ml|toml|ini|cfg|conf|txt|env|properties)"
_SECRET_FILE = re.compile(
    r"(.*/)?("
    r"\.env([._-][^/]*)?|[^/]*\.env(\.[^/]*)?|\.envrc([._-][^/]*)?|\.flaskenv|\.dev\.vars"
    r"|[._]netrc|\.(pgpass|pypirc|npmrc|git-credentials|htpasswd|my\.cnf|s3cfg|boto|dockercfg)"
    r"|\.?vault[._-]pass[^/]*|\.vault-token|kubeconfig|\.kube/config|\.docker/config\.json"
    r"|id_(rsa|dsa|ecdsa|ed25519)[^/]*|[^/]*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx)"
    rf"|\.?(secrets?|credentials?)|([^/]*[._-])?(secrets?|credentials?)([._-][^/]*)?\.{_DATA}"
    r"|(client_secret|service[_-]?account)[^/]*\.json|[^/]*\.tf(vars|state)(\.[^/]*)?"
    rf"|\.(envs|secrets|ssh|aws|gnupg)/.*|secrets/(.*/)?([^/.]+|[^/]*\.{_DATA})"
    r")",
    re.IGNORECASE | re.DOTALL,
)
_NO_DATA = re.compile(r"(?i)\.(pyi?|pub|md|rst)$")
_TEMPLATE = re.compile(r"(?i)[._-](example|sample|template|dist)\b[^/]*$")
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.{0,20000}?)(-----END|\Z)", re.DOTALL
)
_KEY_LINE = re.compile(r"(?<!\\)[A-Za-z0-9+/=]{16,}")
_ARMOURED = re.compile(r"-----BEGIN .{0,20000}?-----END [^\n\\\"']*", re.DOTALL)
# A name, or the next item of its list. The value is left unconsumed, as it may hold more settings.
_SETTING = re.compile(
    r"""(?:(?<![\w.-])(?P<name>[\w.-]++)\\?["']?[ \t]*+(?:=|:(?!//))[ \t]*+|[\[,]\s*+)"""
    r"""(?=(?:\\"(?P<inner>[^"\\]*+)\\"|"(?P<double>(?:\\.|[^"\\])*+)"|'(?P<single>[^']*+)')"""
    r"""(?![ \t]*+:)|(?P<bare>(?:[^\s{\["']|(?<==)[{\[](?=\w)).{0,2000})|)"""
)
_STARTS_A_LINE = re.compile(r"(?:^|\n)[ \t#+-]*+(export )?$")
# As in .netrc and .pgpass.
_PASSWORD_FIELD = re.compile(r"(?m)^(?!#)(?:.*\bpassword ++|(?:[^\s:=]++:){4})([^\s=:]\S*)")
# One line, which is no setting, no comment and no JSON.
_ONLY_A_VALUE = re.compile(r"""(?!(#|export)\s|#?[\w./-]{0,30}\s*[=:]|#?[A-Z\d_]+=|[{\["'/]).+""")
_LONE_WORD = re.compile(r"(?m)^[ \t-]*+([^\s#\[{\"'][^\s=:]{7,}+=*+)[ \t]*+$")


@functools.lru_cache(maxsize=2**17)  # every version of a repository has nearly the same paths
def is_secret_file(path: str) -> bool:
    return bool(_SECRET_FILE.fullmatch(path)) and not (_NO_DATA.search(path) or is_template(path))


def is_template(path: str) -> bool:
    """Tell whether this is the public model of a secret file, such as `.env.example`."""
    return bool(_TEMPLATE.search(path) and _SECRET_FILE.fullmatch(path))


def settings_in(content: bytes) -> Iterator[tuple[str | None, str]]:
    """Yield each value of a file in any usual format, with its name or None for a credential."""
    text = skim_text(content).replace("\r\n", "\n")
    yield from ((None, text[start:end]) for start, end in key_lines(text))
    text, name = _ARMOURED.sub("", text), ""
    for setting in _SETTING.finditer(text):
        name = setting["name"] or name
        if quoted := setting["inner"] or setting["double"] or setting["single"]:
            yield from ((name, line.strip()) for line in quoted.split("\n"))
        elif setting["name"] and (bare := setting["bare"]):
            bare = re.split(r"[ \t]#", bare)[0].strip()
            is_alone = _STARTS_A_LINE.search(text[max(0, setting.start() - 40) : setting.start()])
            yield name, bare if is_alone else re.split(r"""[\s,;}\]"'&]""", bare)[0]
    if _ONLY_A_VALUE.fullmatch(text.strip()):
        yield None, text.strip()
    for pattern in (_PASSWORD_FIELD, _LONE_WORD):
        yield from ((None, value) for value in pattern.findall(text))
    for start, end in credentials_in(text):
        yield None, unquote(text[start:end].rpartition(":")[2])


def key_lines(text: str) -> list[Span]:
    """Find the lines of each private key."""
    keys = _PRIVATE_KEY.finditer(text) if "PRIVATE KEY" in text else ()
    return [line.span() for key in keys for line in _KEY_LINE.finditer(text, *key.span(1))]
