"""Keep graded files as submission records."""

import os
import re
from datetime import UTC, datetime
from pathlib import Path, PurePath
from typing import Any

from faultbook.base.errors import FaultbookError
from faultbook.base.writing import Drafts, writing
from faultbook.checking.solutions.rubrics import Rubric
from faultbook.config.options import Options
from faultbook.evidence.model import Outcome, Result
from faultbook.records import limits
from faultbook.records.decoding import decode_text, read_bytes
from faultbook.records.hashes import digest_of, text_hash
from faultbook.records.json_text import dump_json, parse_json
from faultbook.records.model import Case, SavedCheck, Submission
from faultbook.records.problems import Notify, RecordError
from faultbook.records.validation import to_record
from faultbook.records.withholding import sanitised, self_contained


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
        path = self._record_path(result, source)
        with writing([path]) as drafts:
            if path.exists():
                self._keep(drafts, path)
            else:
                self._write(drafts, path, self._record(path.stem, name, result, source, outcome))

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

    def _record_path(self, result: Result, source: str) -> Path:
        place = PurePath(
            os.path.relpath(Path(result.path).resolve(), self.root.resolve())
        ).as_posix()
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
