"""Convert data to a typed record, or raise an error that names the field and the cause."""

import re
from collections.abc import Sequence
from typing import Any, TypeVar, get_args

import msgspec
from msgspec import UNSET

from faultbook.base import values
from faultbook.base.test_ids import TestId
from faultbook.base.text import clip, source_lines
from faultbook.records import limits
from faultbook.records.authors_fields import without_authors_fields
from faultbook.records.misspellings import near_misses, nearest
from faultbook.records.model import PROSE, Case, Check, Claim, Files, Record, Submission, file_bytes
from faultbook.records.names import COMMIT_ID, id_fault, is_portable_path
from faultbook.records.problems import Field, Notify, RecordError

T = TypeVar("T")

_DOTTED_NAME = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)*")
# The words that a field allows, which msgspec's message leaves out.
_CHOICES: dict[str | int, tuple[str, ...]] = {
    "prose_format": get_args(Case.__annotations__["prose_format"]),
    "verdict": get_args(Claim.__annotations__["verdict"]),
}


def to_record(raw: Any, notify: Notify = lambda _: None) -> Record:
    if not isinstance(raw, dict):
        raise RecordError("is not a record: expected an object with an `id`")
    slips: list[str] = []
    errors = near_misses(raw, slips.append)
    try:
        record = _typed_record(raw)
    except RecordError as error:
        raise RecordError.of_all([error, *errors, *map(RecordError, slips)]) from error.__cause__
    if errors:
        raise RecordError.of_all([*errors, *map(RecordError, slips)])
    for slip in slips:
        notify(slip)
    return record


def _typed_record(raw: dict[str, Any]) -> Record:
    record: Record
    if raw.get("kind") == "submission":
        record = convert(raw, Submission)
        _validate_submission(record)
    elif "source" in raw and "implementations" not in raw:
        raise RecordError('must be exactly "submission" beside a `source`', field=("kind",))
    else:
        ours = without_authors_fields(raw)
        record = convert(ours, Case)
        _require_fields(ours, record)
        _validate_case(record)
    _validate_shared(record)
    return record


def convert(raw: Any, kind: type[T]) -> T:
    try:
        return msgspec.convert(raw, kind)
    except msgspec.ValidationError as error:
        # msgspec gives the place only within its message, and the place leads to the line in
        # case.yml. jsonschema gives it as data, but takes 115 times as long on a sample record.
        cause, _, place = str(error).partition(" - at `")
        parts = re.findall(r"\.(\w+)|\[(\d+)\]", place)
        field: Field = tuple(name or int(index) for name, index in parts)
        if missing := re.fullmatch(r"Object missing required field `(\w+)`", cause):
            raise missing_field_error(raw, field, missing[1]) from error
        if field in (("withdrawn",), ("superseded",)):
            cause = "must be the reason, in words"
        if cause.startswith("Invalid enum value ") and (words := _CHOICES.get(field[-1])):
            found = clip(cause.removeprefix("Invalid enum value "), 60)
            cause = f"is {found}, but must be {' or '.join(f'`{word}`' for word in sorted(words))}"
        raise RecordError(clip(cause[0].lower() + cause[1:], 200), field=field) from error
    except UnicodeError as error:
        raise RecordError("a key or keyword holds a lone surrogate") from error


def missing_field_error(raw: Any, field: Field, name: str) -> RecordError:
    for part in field:
        raw = raw[part]
    found = nearest(name, map(str, raw))
    hint = f" (is `{clip(found, 60)}` a misspelling of it?)" if found else ""
    return RecordError(f"this required field is missing{hint}", field=(*field, name))


def _validate_shared(record: Record) -> None:
    _validate_id(record.id, ("id",))
    if not _DOTTED_NAME.fullmatch(record.entry):
        raise RecordError("must be the name of a function", field=("entry",))
    if record.withdrawn is not None:
        _require_text(record.withdrawn, ("withdrawn",))
    require_utf8(record.setup, ("setup",))


def _require_fields(raw: dict[str, Any], case: Case) -> None:
    """Require what only a case from a repository can do without."""
    if case.repo is not None:
        return
    for role, version in case.versions.items():
        if version.commit or version.patch:
            raise missing_field_error(raw, (), "repo")
        if version.source is None:
            raise missing_field_error(raw, ("implementations", role), "source")
    for name in PROSE:
        if name not in raw:
            raise missing_field_error(raw, (), name)
        _require_text(getattr(case, name), (name,))


def _validate_case(case: Case) -> None:
    _require_text(case.title, ("title",))
    if case.superseded is not None:
        _require_text(case.superseded, ("superseded",))
    if case.repo is not None:
        _validate_versions(case)
    validate_tests(case)
    for index, alias in enumerate(case.aliases or ()):
        _validate_id(alias, ("aliases", index))
    for role, source in case.sources.items():
        require_utf8(source, ("implementations", role, "source"))
    _validate_checks(case.calls)
    _validate_files(case.files or {})


def _validate_versions(case: Case) -> None:
    for role, version in case.versions.items():
        field = ("implementations", role)
        if role == "broken" and version.commit is None:
            raise RecordError("must be a commit, to which the patches apply", field=field)
        if version.source is not None or (version.commit is None) == (version.patch is None):
            raise RecordError("needs exactly one of `commit` and `patch`", field=field)
        if version.commit is not None and not COMMIT_ID.fullmatch(version.commit):
            raise RecordError("must be a full commit id", field=(*field, "commit"))
        require_utf8(version.patch, (*field, "patch"), is_patch=True)
    if case.minimal_fix:
        require_utf8(case.minimal_fix.patch, ("minimal_fix", "patch"), is_patch=True)
    if case.is_program:
        raise RecordError("a case from a repository needs `tests`, `checks` or both")


def validate_tests(case: Case) -> None:
    files = case.files or {}
    for index, test in enumerate(case.tests or ()):
        field, path = ("tests", index), TestId.parse(test).file.removesuffix("/")
        require_utf8(test, field)
        if path[:1] == "/" or "\\" in path or "\0" in path or {"", ".", ".."} & {*path.split("/")}:
            example = "tests/test_tax.py::test_refund"
            raise RecordError(f"must be a node id as pytest prints it: `{example}`", field=field)
        if case.repo is None and not any(f"{name}/".startswith(f"{path}/") for name in files):
            meant = nearest(path, files)
            hint = f"; did you mean `{meant}`?" if meant else ""
            raise RecordError(f"the case has no file `{clip(path, 100)}`{hint}", field=field)
    if case.tests and case.repo is None and "solution.py" in map(str.lower, files):
        raise RecordError("import the code as `solution`, so rename solution.py", field=("tests",))


def _validate_submission(submission: Submission) -> None:
    require_utf8(submission.source, ("source",), is_patch=submission.case is not None)
    _validate_files(submission.files or {})
    if submission.case is not None:
        _validate_id(submission.case, ("case",))
    elif not submission.task or not submission.checks:
        raise RecordError("a submission needs its own `task` and `checks`, or a `case`")
    if submission.case is None or submission.stands_alone:
        _validate_checks(submission.checks)
    for index, check in enumerate(submission.checks):
        if check.fixed_result is not UNSET and not values.is_result(check.fixed_result):
            raise RecordError("is not a result", field=("checks", index, "fixed_result"))
    last_line = len(source_lines(submission.source))
    for i, claim in enumerate(submission.review.claims if submission.review else ()):
        for j, finding in enumerate(claim.findings):
            if finding.line is not None and not 1 <= finding.line <= last_line:
                message = f"names line {finding.line}, but the source has lines 1 to {last_line}"
                raise RecordError(message, field=("review", "claims", i, "findings", j, "line"))


def _validate_checks(checks: Sequence[Check]) -> None:
    for index, check in enumerate(checks):
        field = ("checks", index)
        if [check.input is not UNSET, check.args is not None, bool(check.call)].count(True) != 1:
            raise RecordError("needs exactly one of `input`, `args` and `call`", field=field)
        if (check.expected is UNSET) == (check.raises is None):
            raise RecordError("needs exactly one of `expected` and `raises`", field=field)
        if check.raises is not None and not _DOTTED_NAME.fullmatch(check.raises):
            raise RecordError("must be the name of an exception class", field=(*field, "raises"))
        require_utf8(check.call, (*field, "call"))
        for name in ("input", "args", "expected"):
            try:
                values.encode([values.decode(getattr(check, name))], exact=True)  # as it is sent
            except ValueError as error:
                raise RecordError(clip(str(error), 200), field=(*field, name)) from error


def _validate_files(files: Files) -> None:
    if len(files) > limits.HELPER_FILES:
        raise RecordError(f"exceeds the limit of {limits.HELPER_FILES} files", field=("files",))
    taken = {"broken.py", "attempt.py", "fixed.py"}
    for name in sorted(files, key=str.lower):
        field = ("files", clip(name, 60))
        parts = name.lower().split("/")
        if not is_portable_path(name):
            raise RecordError("is not a relative path that every system allows", field=field)
        if any("/".join(parts[:end]) in taken for end in range(1, len(parts) + 1)):
            raise RecordError("collides with another file of the record", field=field)
        taken.add(name.lower())
        try:
            file_bytes(files[name])
        except ValueError as error:
            raise RecordError("is neither UTF-8 text nor valid base64", field=field) from error


def _validate_id(name: str, field: Field) -> None:
    if fault := id_fault(name):
        raise RecordError(f"`{clip(name, 110)}` {fault}", field=field)


def _require_text(text: str, field: Field) -> None:
    if not text.strip():
        raise RecordError("is empty", field=field)


def require_utf8(code: str | None, field: Field, *, is_patch: bool = False) -> None:
    """Refuse text that no file can hold. A patch has an escape for each byte that is not UTF-8."""
    try:
        (code or "").encode(errors="surrogateescape" if is_patch else "strict")
    except UnicodeEncodeError as error:
        raise RecordError("holds a lone surrogate, which no file can", field=field) from error
