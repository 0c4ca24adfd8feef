"""Keep graded files as submission records."""

import os
import re
from datetime import UTC, datetime
from pathlib import Path, PurePath
from typing import Any

from faultbook.checking.grading import Rubric
from faultbook.errors import FaultbookError
from faultbook.evidence.model import Outcome, Result
from faultbook.options import Options
from faultbook.records import limits
from faultbook.records.catalog import digest_of
from faultbook.records.decoding import decode_text, read_bytes
from faultbook.records.hashes import text_hash
from faultbook.records.json_text import dump_json, parse_json
from faultbook.records.model import Case, SavedCheck, Submission
from faultbook.records.problems import Notify, RecordError
from faultbook.records.submissions import sanitised, self_contained
from faultbook.records.validation import to_record
from faultbook.records.writing import Drafts, writing


class Saver:
    def __init__(
        self,
        root: Path,
        options: Options,
        case: Case,
        rubric: Rubric,
        notice: Notify,
        *,
        public: bool,
        is_in_casebook: bool,
    ) -> None:
        if not is_in_casebook and not rubric.is_portable:
            raise FaultbookError(
                f"solutions to {case.id} cannot be saved unless it is in the casebook: "
                "a submission cannot carry pytest's files, a secret file, a repository "
                "or an environment"
            )
        self.root = root  # of the casebook
        self.notice = notice
        self.case = case
        self.rubric = rubric
        self.folder = options.records / "submissions"
        self.encoding = options.encoding
        self.is_in_casebook = is_in_casebook
        self.visibility = "public" if public and case.visibility == "public" else "private"
        self.saved = 0
        if public and self.visibility != "public":
            notice(f"{case.id} is not public, so its submissions stay private.")

    def save(self, result: Result, source: str | None, name: str) -> None:
        outcome = result.evidence.outcomes.get("submission")
        if source is None or outcome is None or outcome.fault:
            self.notice(
                f"{result.path}: not saved, as code that cannot be loaded fails every build"
            )
            return
        paths = [self._record_path(result, place, source) for place in self._spellings(result)]
        with writing(paths) as drafts:
            if earlier := next(filter(Path.exists, paths), None):
                self._keep(drafts, earlier)
            else:
                raw = self._record(paths[0].stem, name, result, source, outcome)
                self._write(drafts, paths[0], raw)

    def _record(
        self, record_id: str, name: str, result: Result, source: str, outcome: Outcome
    ) -> dict[str, Any]:
        submission = Submission(
            kind="submission",
            id=record_id,
            title=f"{name}, submitted to {self.case.id}",  # no score: only a run shows that
            date=datetime.now(UTC).date().isoformat(),
            visibility=self.visibility,
            case=self.case.id,
            file=PurePath(result.path).name,
            source=source,
            checks=[
                SavedCheck(name=seen.check, passed=seen.passed) for seen in outcome.observations
            ],
            provenance={"sourceSha256": text_hash(source)},
        )
        verdicts = [seen.passed for seen in outcome.observations]
        return (
            sanitised(submission)
            if self.is_in_casebook
            else self_contained(
                submission, self.case, self.rubric.portable_checks(outcome), verdicts
            )
        )

    def _spellings(self, result: Result) -> list[str]:
        """Spell a file's path as a new id takes it, and then as an earlier release may have."""
        real = Path(result.path).resolve()
        from_root, from_here = (
            os.path.relpath(real, start) for start in (self.root.resolve(), ".")
        )
        return [PurePath(path).as_posix() for path in (from_root, result.path, from_here, real)]

    def _record_path(self, result: Result, place: str, source: str) -> Path:
        # The digest tells apart two files of one name, and two versions of one file.
        stem = re.sub(r"[^A-Za-z0-9]+", "-", result.id or "").strip("-")[:40]
        parts = (self.case.id[:48], stem, digest_of(place + source)[:8])
        return self.folder / f"{'-'.join(filter(None, parts))}.json"

    def _keep(self, drafts: Drafts, path: Path) -> None:
        """Publish a record that is there, if asked to. All else stays: it may have a review."""
        try:
            raw = parse_json(decode_text(read_bytes(path, limits.RECORD_SIZE), self.encoding))
            to_record(raw)
        except RecordError as error:
            raise FaultbookError(f"{path}: is already saved, but is invalid: {error}") from error
        is_public = raw.get("visibility", "public") == "public"
        if self.visibility == "public" and not is_public:
            self._write(drafts, path, raw)
        else:
            self.notice(f"{path}: already saved, and left {'public' if is_public else 'private'}")

    def _write(self, drafts: Drafts, path: Path, raw: dict[str, Any]) -> None:
        drafts.write({path: dump_json(raw | {"visibility": self.visibility}, 2) + b"\n"})
        self.saved += 1
