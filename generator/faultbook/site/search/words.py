"""Cut text into the words that are searched. assets/words.js cuts a query in the same way."""

import functools
import importlib.metadata
import itertools
import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

import snowballstemmer

# snowballstemmer hands over to PyStemmer, which is compiled, where that is installed.
STEMMER_VERSION = importlib.metadata.version(
    "pystemmer" if snowballstemmer.stemmer.__module__ == "Stemmer" else "snowballstemmer"
)
_MAX_WORD = 40

# Chinese and Japanese put no space between words, and Korean none before a particle.
_UNSPACED = "\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f"
_WORD = re.compile(rf"([{_UNSPACED}]+)|([^\W{_UNSPACED}]+)(\+\+|(?<=\b[A-Za-z])#)?")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_PART_BREAK = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ID_PART = re.compile(r"[a-z]+|0*(\d+)")
_HYPHENATED = re.compile(r"(?<![A-Za-z0-9])([A-Za-z]+)[-\u2010](?=([A-Za-z]+)(?![A-Za-z0-9]))")
_APOSTROPHE = re.compile(r"(?<=[A-Za-z])['\u2019](?=(?:s|t|d|m|re|ve|ll)(?![A-Za-z]))")
# Those of Latin and Greek letters alone: in other scripts, a mark makes another letter.
_ACCENTS = re.compile("(?<=[A-Za-z\u00c6-\u03ff])[\u0300-\u036f]+")
_PLAIN_LETTERS = str.maketrans(
    {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "ς": "\u03c3"}
)
_LANGUAGES = {
    "arabic": "ar", "armenian": "hy", "basque": "eu", "catalan": "ca", "czech": "cs",
    "danish": "da", "dutch": "nl", "esperanto": "eo", "estonian": "et", "finnish": "fi",
    "french": "fr", "german": "de", "greek": "el", "hindi": "hi", "hungarian": "hu",
    "indonesian": "id", "italian": "it", "lithuanian": "lt", "norwegian": "nb nn no",
    "persian": "fa", "polish": "pl", "portuguese": "pt", "romanian": "ro", "russian": "ru",
    "serbian": "hr sh sr", "spanish": "es", "swedish": "sv", "tamil": "ta", "turkish": "tr",
    "ukrainian": "uk",
}  # fmt: skip


class Words(NamedTuple):
    in_order: tuple[str, ...]  # an identifier is its parts; unspaced text, its characters
    joined: tuple[str, ...]  # each whole identifier, and each two such characters or hyphened words


@functools.lru_cache(maxsize=16)  # a family's variants have the same prose
def words_of(text: str) -> Words:
    """Cut a text into words, in lower case and without accents."""
    pieces = list(map(_words_of_piece, text.split()))
    in_order, joined = zip(*pieces, strict=True) if pieces else ((), ())
    return Words(tuple(itertools.chain(*in_order)), tuple(itertools.chain(*joined)))


def id_parts(name: str) -> list[str]:
    """Cut an id so that `FA-058146` and `fa 58146` are the same."""
    return [part[1] or part[0] for part in _ID_PART.finditer(name.lower())]


def is_spelt(word: str) -> bool:
    """Tell whether a word belongs in the dictionary, as numbers and unspaced text do not."""
    return not (word[0] in "0123456789" or _IS_UNSPACED.match(word))


@functools.cache
def stemmer_for(language: str) -> Callable[[str], str]:
    """Choose Snowball's stemmer. In a language that it lacks, code and errors are still English."""
    code = language.lower().partition("-")[0]
    names = (
        name for name in snowballstemmer.algorithms() if code in _LANGUAGES.get(name, "").split()
    )
    stemmer = snowballstemmer.stemmer(next(names, "english"))

    @functools.lru_cache(maxsize=50_000)
    def stem_of(word: str) -> str:
        return (is_spelt(word) and stemmer.stemWord(word)) or word  # some can leave nothing

    return stem_of


@functools.lru_cache(maxsize=50_000)
def _words_of_piece(piece: str) -> Words:
    if (word := piece.rstrip(".,")).isascii() and word.isalpha() and word[1:].islower():
        return Words((word.lower()[:_MAX_WORD],), ())  # as most are, and five times as quick
    piece = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", piece)))
    in_order: list[str] = []
    joined: list[str] = []
    for unspaced, name, sign in _WORD.findall(piece := _APOSTROPHE.sub("", piece)):
        if unspaced:
            in_order += unspaced
            joined += map("".join, itertools.pairwise(unspaced))
        else:
            parts = [_fold(part) for part in _PART_BREAK.split(name + sign) if part]
            in_order += parts
            if len(parts) > 1:
                joined.append("".join(parts)[:_MAX_WORD])
    joined += (_fold(first + second) for first, second in _HYPHENATED.findall(piece))
    return Words(tuple(in_order), tuple(joined))


def _fold(word: str) -> str:
    return word.lower().translate(_PLAIN_LETTERS)[:_MAX_WORD]
