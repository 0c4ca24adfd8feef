"""Name the fix of a case from a repository, so that it is captured once whatever its id."""

from faultbook.records.hashes import text_hash
from faultbook.records.model import Case
from faultbook.records.withholding import without_secret_files

PATCH_MARK = "patch:"


def fix_of(case: Case) -> tuple[str, str] | None:
    """Give the repository's name, with the commit or the marked id of the patch."""
    fixed = case.implementations.fixed
    fix = PATCH_MARK + patch_id(fixed.patch) if fixed.patch else (fixed.commit or "").lower()
    return (case.repo, fix) if case.repo else None


def patch_id(patch: str) -> str:
    """Hash what a patch changes and not where, which a commit, a rebase or a squash keeps."""
    about_place = (" ", "@@", "index ", "diff ", "similarity ")
    return text_hash(
        "\n".join(
            x
            for x in without_secret_files(patch).splitlines()
            if x and not x.startswith(about_place)
        )
    )
