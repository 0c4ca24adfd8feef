"""Make the form of a record that may be published: with no secret, and no local detail."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from faultbook.base.redaction import without_addresses
from faultbook.base.test_ids import TestId
from faultbook.records.decoding import original_bytes
from faultbook.records.hashes import hash_problems, record_hash, text_hash
from faultbook.records.loading import Loaded
from faultbook.records.model import Case, Check, Record, Submission, file_bytes
from faultbook.records.patch_text import Part, in_plain_form, joined, parts_of
from faultbook.records.secret_files import is_secret_file
from faultbook.records.secrets import Secrets

_WITHHELD = "withheld_files"  # the field that names what a published record lacks
# The names of things, and the code that the author wrote in order to publish it.
_AS_WRITTEN = {"id", "aliases", "kind", "case", "repo", "environment", "visibility", "prose_format"}
_AS_WRITTEN |= {"entry", "setup", "checks", "files", "implementations", "source", "verification"}

_PROVENANCE = re.compile(r"created_by|note|license|\w*[sS]ha256")


def secrets_in_record(record: Record) -> Secrets:
    """Take the values of its secret helpers, and of the secret files that its patches change."""
    files = record.files or {}
    contents = [file_bytes(files[name]) for name in files if is_secret_file(name)]
    for patch in (*_patches_of(record), *_spare_patches(record).values()):
        hidden = filter(_is_secret, parts_of(in_plain_form(patch))[1])
        contents += [original_bytes("\n".join(x[1:] for x in p.body.split("\n"))) for p in hidden]
    return Secrets.of_all(map(Secrets.in_file, contents))


def own_code(record: Record) -> str:
    """Join all of a record that is published as it was written."""
    files = record.files or {}
    helpers = (files[n] for n in files.keys() - _spare_patches(record) if not is_secret_file(n))
    if isinstance(record, Case):
        sources = list(record.sources.values())
    else:
        sources = [] if _patches_of(record) else [record.source]
    checks = record.checks if isinstance(record, Case) or record.stands_alone else ()
    return "\n".join([*sources, *map(str, helpers), record.setup or "", repr(checks)])


def publishable(loaded: Loaded, secrets: Secrets) -> Loaded:
    """Give the record as a page, a download or an export may have it. Most are left as they are."""
    record, withheld = loaded.record, list[str]()
    raw = {
        key: value if key in _AS_WRITTEN else map_text(value, secrets.mask_source)
        for key, value in loaded.raw.items()
    }
    if isinstance(files := raw.get("files"), dict):
        withheld += filter(is_secret_file, files)
        raw["files"] = {name: content for name, content in files.items() if name not in withheld}
        for name, patch in _spare_patches(record).items():
            if (public := _public_patch(patch, secrets, [])) != patch:
                raw["files"][name] = public.encode(errors="replace").decode()
                withheld.append(name)
    if isinstance(record, Case) and record.repo:
        raw["title"] = without_addresses(raw["title"])  # it was a commit's subject
        if record.tests:  # without its parameters, a test can still be found
            raw["tests"] = [_public_test(test, secrets) for test in record.tests]
        raw["implementations"] = versions = dict(raw["implementations"])
        for name, patch in record.patches.items():
            public_form = {"patch": _public_patch(patch, secrets, withheld)}
            if name in record.versions:
                versions[name] = versions[name] | public_form
            else:
                raw["minimal_fix"] = public_form
    if isinstance(record, Submission):
        if _patches_of(record):
            raw["source"] = _public_patch(record.source, secrets, withheld)
        if not record.stands_alone and "checks" in raw:
            raw["checks"] = [c for c in raw["checks"] if map_text(c, secrets.mask_name) == c]
    if "verification" in raw and (secrets.values or secrets.credentials or raw.get("repo")):
        raw["verification"] = map_text(raw["verification"], secrets.mask_output)
    if raw == loaded.raw:
        return loaded
    raw |= {_WITHHELD: sorted({*withheld_files(loaded), *withheld})} if withheld else {}
    if not hash_problems(record, loaded.raw):  # or its download would look sound
        _mend_hashes(raw)
    return replace(loaded, record=_as_record(raw, record), raw=raw, text=json.dumps(raw))


def withheld_files(loaded: Loaded) -> list[str]:
    """Name the files whose secrets were taken out when this record was published."""
    names = loaded.raw.get(_WITHHELD)
    return list(map(str, names)) if isinstance(names, list) else []


def publishable_case(case: Case, secrets: Secrets) -> Case:
    """Mend those fields of a case that its submissions' pages and downloads repeat."""
    title = without_addresses(case.title) if case.repo else case.title
    return msgspec.structs.replace(
        case,
        title=secrets.mask_source(title),
        contract=secrets.mask_source(case.contract),
        files=case.files and {n: text for n, text in case.files.items() if not is_secret_file(n)},
    )


def without_secret_files(patch: str) -> str:
    preamble, parts = parts_of(patch)
    return joined(preamble, [part for part in parts if not _is_secret(part)])


def map_text(data: Any, change: Callable[[str], str]) -> Any:
    """Change each string that is a value within JSON data."""
    if isinstance(data, dict):
        return {key: map_text(item, change) for key, item in data.items()}
    if isinstance(data, list):
        return [map_text(item, change) for item in data]
    return change(data) if isinstance(data, str) else data


def _patches_of(record: Record) -> list[str]:
    if isinstance(record, Case):
        return list(record.patches.values())
    is_patch = record.case and not record.stands_alone and parts_of(in_plain_form(record.source))[1]
    return [record.source] if is_patch else []


def _spare_patches(record: Record) -> dict[str, str]:
    """Find the helpers that are patches, such as one that a commit has since replaced."""
    files = (record.files or {}).items()
    patches = {name: file_bytes(data) for name, data in files if name.endswith((".patch", ".diff"))}
    return {name: data.decode(errors="surrogateescape") for name, data in patches.items()}


def _public_test(node_id: str, secrets: Secrets) -> str:
    return node_id if secrets.mask_name(node_id) == node_id else TestId.parse(node_id).function


def _public_patch(patch: str, secrets: Secrets, withheld: list[str]) -> str:
    """Take out what may not be published, and add the files that it was in to `withheld`."""
    preamble, parts = parts_of(plain := in_plain_form(patch))
    public = []
    for part in parts:
        if any(path.startswith(secrets.casebook) for path in part.paths):
            continue  # no run has it, and it may be of a private record
        body = secrets.mask_file("".join(part.paths[-1:]), part.body)
        is_hidden = _is_secret(part) or secrets.hides(part) or not secrets.are_known
        if is_hidden or body != part.body:
            withheld += part.paths[-1:]
        if not is_hidden:
            public.append(Part(part.header, _without_addresses_of_next_mail(body)))
    changed = joined(without_addresses(secrets.mask_source(preamble)), public)
    return patch if changed == plain else changed


def _without_addresses_of_next_mail(body: str) -> str:
    """Mend a series from `git format-patch` or `git log`, where a message follows hunks."""
    mail = re.search(r"(?m)^(From|commit) [0-9a-f]{7}", body)
    return body[: mail.start()] + without_addresses(body[mail.start() :]) if mail else body


def _as_record(raw: dict[str, Any], original: Record) -> Record:
    """Give the record the new values of its fields. It is not read again, as it may lack a file."""
    kind = type(original)
    # A field that the original does not have is its author's own, of the same name.
    names = (n for n in kind.__struct_fields__ if n in raw and getattr(original, n) is not None)
    ours = {name: raw[name] for name in names}
    if isinstance(original, Case) and not original.repo:
        ours["implementations"] = original.implementations
    return msgspec.convert(ours, kind)


def _is_secret(part: Part) -> bool:
    return any(map(is_secret_file, part.paths))


def _mend_hashes(raw: dict[str, Any]) -> None:
    if raw.get("kind") == "submission":
        if "sourceSha256" in (raw.get("provenance") or {}):
            raw["provenance"] = raw["provenance"] | {"sourceSha256": text_hash(raw["source"])}
    elif raw.get("sha256"):
        raw["sha256"] = record_hash(raw)


def sanitised(submission: Submission) -> dict[str, Any]:
    """Keep only the fields of the format: provider payloads and local details stay behind."""
    provenance = {
        key: value
        for key, value in (submission.provenance or {}).items()
        if _PROVENANCE.fullmatch(key) and isinstance(value, str)
    }
    name = re.split(r"[/\\]", submission.file)[-1]
    fields: dict[str, Any] = _set_fields(
        msgspec.structs.replace(submission, provenance=provenance or None, file=name)
    )
    return {"kind": "submission", "id": submission.id} | fields


def self_contained(
    submission: Submission, case: Case, checks: Sequence[Check], verdicts: Sequence[bool | None]
) -> dict[str, Any]:
    """Add the case's task and checks, so that it can be checked where the case is not."""
    borrowed = {name: getattr(case, name) for name in ("entry", "setup", "timeout", "files")}
    whole = msgspec.structs.replace(submission, task=case.contract, **borrowed)
    pairs = zip(checks, verdicts, strict=True)
    saved = [_set_fields(check) | ({} if v is None else {"passed": v}) for check, v in pairs]
    return sanitised(whole) | {"checks": saved}


def _set_fields(value: Any) -> Any:
    """Convert to plain data, without the fields that have their defaults."""
    if isinstance(value, list):
        return [_set_fields(item) for item in value]
    if isinstance(value, dict):
        return {key: _set_fields(item) for key, item in value.items()}
    if not isinstance(value, msgspec.Struct):
        return value
    fields = ((f.name, getattr(value, f.name), f.default) for f in msgspec.structs.fields(value))
    return {name: _set_fields(item) for name, item, default in fields if item != default}
