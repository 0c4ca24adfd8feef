"""Hash text, and verify a record's hashes: each source's, and the whole record's."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from faultbook.base.text import clip
from faultbook.records.model import Case, Record
from faultbook.records.problems import Problem


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()


def record_hash(raw: dict[str, Any]) -> str:
    rest = {key: value for key, value in raw.items() if key != "sha256"}
    return text_hash(json.dumps(rest, sort_keys=True, ensure_ascii=False))


def hash_problems(record: Record, raw: dict[str, Any]) -> list[Problem]:
    advice = " After an edit, `faultbook seal` recomputes it." if isinstance(record, Case) else ""
    return [
        Problem(f"{field}: is {clip(stored, 70)}, but {subject} hashes to {real}.{advice}")
        for field, subject, stored, real in _hashes(record, raw)
        if stored.lower() != real
    ]


def _hashes(record: Record, raw: dict[str, Any]) -> Iterator[tuple[str, str, str, str]]:
    if not isinstance(record, Case):
        stored = (record.provenance or {}).get("sourceSha256")
        if stored is not None:
            yield "provenance.sourceSha256", "the source", str(stored), text_hash(record.source)
        return
    for role, source in record.sources.items():
        if (stored := record.versions[role].sha256) is not None:
            yield f"implementations.{role}.sha256", "the source", stored, text_hash(source)
    if record.sha256 is not None:
        yield "sha256", "the record", record.sha256, record_hash(raw)


def digest_of(text: str) -> str:
    return text_hash(text)[:24]


def fraction(name: str) -> float:
    """Hash a name to a number that is evenly spread over 0 <= x < 1."""
    return int(text_hash(name)[:12], 16) / 2**48
