"""The typed records. These types both read the three formats and make their JSON Schemas."""

import base64
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from faultbook.records import limits

Kind = Literal["case", "submission"]
Role = Literal["broken", "attempt", "fixed"]
ROLES: tuple[Role, ...] = ("broken", "attempt", "fixed")

Id = Annotated[str, Meta(description="At most 100 of A-Z a-z 0-9 . _ -; names the page's URL.")]
Seconds = Annotated[float, Meta(gt=0, description="CPU seconds; can only lower the site's limit.")]
Visibility = Annotated[Any, Meta(description='Anything but "public" keeps it out of the site.')]
Exact = Annotated[bool, Meta(description="Containers must be of the kinds that the fix returns.")]
NodeIds = Annotated[
    list[str], Meta(min_length=1, max_length=limits.CHECKS, description="pytest's node ids.")
]
PROSE = ("contract", "root_cause", "repair")


class Check(Struct, frozen=True, kw_only=True):
    """One example: `input`, `args` or `call`, with `expected` or `raises`."""

    name: str | None = None
    input: Annotated[Any, Meta(description="The one argument of the entry function.")] = UNSET
    args: Annotated[list[Any], Meta(description="Its several arguments.")] | None = None
    call: Annotated[str, Meta(description="Statements; the last is the value.")] | None = None
    expected: Any = UNSET
    raises: Annotated[str, Meta(description="The exception's class name.")] | None = None
    tolerance: Annotated[float, Meta(ge=0, description="An absolute difference.")] = 0
    exact: Exact | None = None

    @property
    def arguments(self) -> list[Any] | None:
        return self.args if self.input is UNSET else [self.input]


class SavedCheck(Check, frozen=True, kw_only=True):
    """A check, with the verdict that it had when the submission was graded."""

    passed: bool | None = None
    fixed_result: Annotated[Any, Meta(description="What its case's fixed code gave.")] = UNSET


class BinaryFile(Struct, frozen=True):
    """A helper file that is not UTF-8 text."""

    base64: str


Files = dict[str, str | BinaryFile]


def file_bytes(content: str | BinaryFile) -> bytes:
    if isinstance(content, str):
        return content.encode()
    return base64.b64decode(content.base64, validate=True)


def helpers_of(record: "Record") -> dict[str, bytes]:
    return {name: file_bytes(content) for name, content in (record.files or {}).items()}


class Shared(Struct, frozen=True, kw_only=True):
    abstract: Annotated[str, Meta(description="The symptom, in a sentence.")] | None = None
    category: str | None = None
    links: Annotated[list[str], Meta(description="URLs of issues or commits.")] | None = None
    withdrawn: Annotated[str, Meta(description="Why it no longer stands.")] | None = None
    visibility: Visibility = "public"
    provenance: dict[str, Any] | None = None
    entry: Annotated[str, Meta(description="The function that checks call.")] = "solve"
    setup: (
        Annotated[str, Meta(description="Runs in the code's globals, once it has loaded.")] | None
    ) = None
    timeout: Seconds | None = None


class Story(Shared, frozen=True, kw_only=True):
    title: str
    # A case from a repository may lack these three.
    contract: Annotated[str, Meta(description="What the code must do.")] = ""
    root_cause: Annotated[str, Meta(description="Why the broken code does not.")] = ""
    repair: Annotated[str, Meta(description="What the fix changes.")] = ""
    failed_approach: Annotated[str, Meta(description="Why the attempt fails.")] | None = None
    relevance: str | None = None
    method: str | None = None
    limitations: str | None = None
    family: Annotated[str, Meta(description="Shared by the variants of a bug.")] | None = None
    variant: int | str | None = None
    variant_policy: str | None = None
    evaluation_group: Annotated[str, Meta(description="Never split by export.")] | None = None
    aliases: Annotated[list[Id], Meta(description="Former ids, which redirect.")] | None = None
    superseded: Annotated[str, Meta(description="Why it is no longer run on current.")] | None = (
        None
    )
    license: str | None = None
    exact: Exact | None = None
    repo: Annotated[str, Meta(description="A name under `repos` in mkdocs.yml.")] | None = None
    environment: Annotated[str, Meta(description="A name under `environments`.")] | None = None
    tests: NodeIds | None = None
    test_data: (
        Annotated[list[str], Meta(description="More files that every version takes from the fix.")]
        | None
    ) = None
    origin: Annotated[str, Meta(description="The oldest commit found to have the bug.")] | None = (
        None
    )


class Versions(Struct, frozen=True):
    """Each a full commit id, or a patch in the case's folder that applies to broken."""

    broken: str
    fixed: str
    attempt: str | None = None


class CaseFile(Story, frozen=True, kw_only=True):
    """The case.yml of a Faultbook case folder."""

    id: Id | None = None
    include: (
        Annotated[list[str], Meta(description="Helpers that look like clutter, such as .env.")]
        | None
    ) = None
    versions: Versions | None = None
    minimal_fix: (
        Annotated[str, Meta(description="A patch in the folder: the hunks that the checks need.")]
        | None
    ) = None
    checks: Annotated[list[Check], Meta(min_length=1, max_length=limits.CHECKS)] | None = None


class Implementation(Struct, frozen=True):
    """A source, with its optional SHA-256; or, with `repo`, a commit or a patch on broken."""

    source: str | None = None
    sha256: str | None = None
    commit: str | None = None
    patch: str | None = None


class Implementations(Struct, frozen=True):
    """The code with the bug, the fix, and optionally a plausible fix that is still wrong."""

    broken: Implementation
    fixed: Implementation
    attempt: Implementation | None = None


class MinimalFix(Struct, frozen=True):
    """The hunks of the fix that its checks need."""

    patch: str


class StoredObservation(Struct, frozen=True):
    """What one check showed when the record was sealed."""

    check: str | int | UnsetType = UNSET
    actual: Any = UNSET
    expected: Any = UNSET
    passed: bool | UnsetType = UNSET


class StoredRun(Struct, frozen=True):
    """Results stored in a record. They are compared with a new run, and never shown as one."""

    observations: list[StoredObservation] | None = None
    passed: bool | None = None
    exit_code: int | None = None
    stdout: str | None = None


class Verification(Struct, frozen=True):
    """The stored results of each implementation."""

    broken: StoredRun | None = None
    attempt: StoredRun | None = None
    fixed: StoredRun | None = None


class Case(Story, frozen=True, kw_only=True):
    """A Faultbook case as JSON."""

    id: Id
    implementations: Implementations
    minimal_fix: MinimalFix | None = None
    checks: int | Annotated[list[Check], Meta(min_length=1, max_length=limits.CHECKS)] | None = None
    files: Files | None = None
    prose_format: Literal["plain", "markdown"] = "plain"
    verification: Verification | None = None
    sha256: str | None = None

    @property
    def calls(self) -> list[Check]:
        """Give the checks that it lists. A whole program has at most their number."""
        return self.checks if isinstance(self.checks, list) else []

    @property
    def is_program(self) -> bool:
        """Tell whether each version is a whole program, which carries its own checks."""
        return not self.calls and not self.tests

    @property
    def versions(self) -> dict[Role, Implementation]:
        found = ((role, getattr(self.implementations, role)) for role in ROLES)
        return {role: implementation for role, implementation in found if implementation}

    @property
    def sources(self) -> dict[Role, str]:
        """Give each version's source. A case from a repository has none."""
        return {role: v.source for role, v in self.versions.items() if v.source is not None}

    @property
    def patches(self) -> dict[str, str]:
        """Give each patch by the name of its file, less `.patch`."""
        patches: dict[str, str] = {
            r: v.patch for r, v in self.versions.items() if v.patch is not None
        }
        return patches | ({"minimal": self.minimal_fix.patch} if self.minimal_fix else {})


class Finding(Struct, frozen=True):
    """A reviewer's remark, about one line if it names one."""

    text: str
    line: int | None = None


class Claim(Struct, frozen=True):
    """A statement about the source, and what the reviewer made of it."""

    claim: str
    verdict: Literal["supported", "contradicted", "unclear"]
    findings: list[Finding] = []


class Review(Struct, frozen=True):
    """What a reviewer wrote. It is displayed, and neither checked nor generated."""

    claims: list[Claim] = []
    limit: str | None = None


class Submission(Shared, frozen=True, kw_only=True):
    """A graded solution, with its own `task` and `checks` or the id of a `case`."""

    kind: Literal["submission"]
    id: Id
    source: str
    title: str | None = None
    date: str | None = None
    file: str = "solution.py"
    case: Id | None = None
    task: str | None = None
    checks: Annotated[list[SavedCheck], Meta(max_length=limits.CHECKS)] = []
    files: Files | None = None
    review: Review | None = None
    prose_format: Literal["plain", "markdown"] = "plain"

    @property
    def stands_alone(self) -> bool:
        """Tell whether it can be run without its case."""
        return bool(self.task and self.checks) and all(
            check.arguments is not None or check.call for check in self.checks
        )


Record = Case | Submission
