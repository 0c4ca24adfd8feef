"""Catch misspelt keys, and values that nearly say what their author meant."""

import difflib
import functools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

from faultbook.base.text import clip
from faultbook.records.authors_fields import has_own_sources
from faultbook.records.model import Case, CaseFile, Check, SavedCheck, Submission, Versions
from faultbook.records.problems import Field, Notify, RecordError, field_name

# A mistake in one of these would publish a private record, or check one that is excused.
_EXCUSES = ("withdrawn", "superseded")
_GUARDED = ("visibility", "case", *_EXCUSES)
# An archive may have a `superseded` or a `supersedes` of its own.
_FIELDS_BESIDE_SOURCES = tuple(
    name
    for name in Case.__struct_fields__
    if name not in ("superseded", "test_data", "origin", "minimal_fix")
)
_MEANS_PRIVATE = {"private": True, "hidden": True, "public": False, "visible": False}
_YES = ("true", "yes", "y", "on", "1")
_NO = ("false", "no", "n", "off", "0", "none", "null", "nil", "never", "nope", "na", "notyet")


def nearest(word: str, known: Iterable[str]) -> str | None:
    """Guess which of the known words was meant, for a word that is certainly wrong."""
    by_lower_case = {name.lower(): name for name in known}
    matches = difflib.get_close_matches(word[:100].lower(), by_lower_case, n=1, cutoff=0.65)
    return by_lower_case[matches[0]] if matches else None


def refuse_unknown_keys(data: dict[Any, Any]) -> None:
    """Raise one error for all the unknown keys of a case.yml."""
    errors = []
    objects = list(_objects(data, CaseFile.__struct_fields__, Check.__struct_fields__))
    if isinstance(data.get("versions"), dict):
        objects.append((("versions",), data["versions"], Versions.__struct_fields__))
    for field, keys, known in objects:
        for key in (str(key) for key in keys if key not in known):
            meant = "visibility" if _letters(key) in _MEANS_PRIVATE else nearest(key, known)
            hint = f"did you mean `{meant}`?" if meant else f"the keys are {', '.join(known)}"
            errors.append(RecordError(f"unknown key `{clip(key, 60)}`; {hint}"))
            errors[-1].field = (*field, key)
    if errors:
        raise RecordError.of_all(errors)


def misspelt_keys(raw: dict[str, Any]) -> Iterator[tuple[Field, str]]:
    """Find the keys of a JSON record that look like a field which it lacks, and name that field.

    JSON keeps keys of its author's own, so only a slip of a letter or two counts.
    """
    for field, keys, known in _objects(raw, _fields_of(raw), SavedCheck.__struct_fields__):
        for key in keys:
            meant = None if key in known else _slip_for(key[:100], known)
            if meant and (meant not in keys or meant in _GUARDED):
                yield (*field, key), meant


def near_misses(raw: dict[str, Any], notify: Notify) -> list[RecordError]:
    """List what makes it unsafe to publish or excuse a record, and notify of lesser slips."""
    errors = []
    visibility = raw.get("visibility", "public")
    for field, meant in misspelt_keys(raw):
        message = f"`{clip(field_name(field), 60)}` is not a field; did you mean `{meant}`?"
        if _would_matter(raw, meant, raw.get(str(field[0]))):
            errors.append(RecordError(message))
        else:
            notify(message)
    if visibility == "public":
        errors += [
            RecordError(f"`{key}` is not a field; to hide it, set `visibility` to `private`")
            for key, value in raw.items()
            if key.lower() in _MEANS_PRIVATE and _yes_or_no(value) is _MEANS_PRIVATE[key.lower()]
        ]
    elif _yes_or_no(visibility) or _slip_for(str(visibility)[:100], ("public",)):
        notify("`visibility` is not exactly `public`, so the record stays private")
    for name in _EXCUSES:
        errors += denied_excuse(raw, name) if name in _fields_of(raw) else []
    return errors


def denied_excuse(raw: dict[str, Any], name: str) -> list[RecordError]:
    """Refuse a value such as `withdrawn: no`, which would mean the opposite."""
    if not _denies(raw.get(name), name):
        return []
    cause = f"`{clip(raw[name], 60)}` would count as the reason; remove the field instead"
    return [RecordError(cause, field=(name,))]


def _fields_of(raw: dict[str, Any]) -> tuple[str, ...]:
    if raw.get("kind") == "submission":
        return Submission.__struct_fields__
    return _FIELDS_BESIDE_SOURCES if has_own_sources(raw) else Case.__struct_fields__


def _would_matter(raw: dict[str, Any], meant: str, value: Any) -> bool:
    """Tell whether the value, under the right key, would hide or excuse the record."""
    if meant == "visibility":
        return bool(raw.get(meant, "public") == "public" != _letters(str(value)))
    return meant in _GUARDED and bool(value) and not raw.get(meant)


def _objects(
    data: dict[Any, Any], fields: tuple[str, ...], check_fields: tuple[str, ...]
) -> Iterator[tuple[Field, dict[Any, Any], tuple[str, ...]]]:
    """Yield the record and each of its checks: its place, its keys, and the keys it may have."""
    yield (), data, fields
    for index, check in enumerate(data["checks"] if isinstance(data.get("checks"), list) else ()):
        if isinstance(check, dict):
            yield ("checks", index), check, check_fields


@functools.lru_cache(maxsize=1024)  # an archive's records share their keys
def _slip_for(word: str, known: tuple[str, ...]) -> str | None:
    typed = _letters(word)
    for name in known:
        right = _letters(name)
        if sorted(typed) == sorted(right) and typed[:1] == right[:1]:  # capitals, or two swapped
            return name
        is_near = len(right) > 4 and abs(len(typed) - len(right)) <= 1
        if is_near and difflib.SequenceMatcher(None, typed, right).ratio() > 0.8:
            return name
    return None


def _denies(reason: Any, name: str) -> bool:
    return isinstance(reason, str) and _letters(reason) in (*_NO, f"not{name}")


def _yes_or_no(value: Any) -> bool | None:
    word = _letters(str(value)) if isinstance(value, str | int) else ""
    return True if word in _YES else False if word in _NO else None


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())
