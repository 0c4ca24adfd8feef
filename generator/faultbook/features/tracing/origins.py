"""Finding the commit from which a bug dates, and judging whether it brought the bug in."""

from collections.abc import Iterator
from dataclasses import dataclass

from faultbook.checking.accidents import AccidentError
from faultbook.checking.probes.commits import (
    AS_DECLARED,
    AS_RELEASED,
    CommitProbe,
    Setting,
    held_to,
    own_to,
)
from faultbook.evidence.timeline import Answer, Origin, OriginKind, Presence
from faultbook.features.tracing.bisecting import oldest_with_bug
from faultbook.repositories.ancestry import blamed_for, first_parents
from faultbook.repositories.hunks import Hunk

# Runs after the first. Code that fails at random gets through a parent's and its child's with a
# chance of at most 1 in 256.
_REPEATS = 4


def answer_of(probe: CommitProbe, commit: str) -> tuple[Answer, Setting]:
    """Ask a commit in the case's own environment, and in its own if that cannot tell.

    What it shows with its own dependencies overrules: a bug may have come with an upgrade.
    """
    held = held_to(probe.history.broken.id)
    answer, setting = probe.ask_in_turn(commit, (held, AS_DECLARED, own_to(commit)))
    if setting == held and answer.bug != "unknown":
        declared = probe.ask(commit, AS_RELEASED)
        if declared.is_spoilt or declared.bug not in (answer.bug, "unknown"):
            return declared, AS_DECLARED
    return answer, setting


def shows_each_time(probe: CommitProbe, commit: str, setting: Setting, bug: Presence) -> bool:
    """Ask a commit again under other hash seeds. One answer may be luck, or the order of a set."""
    return all(probe.ask(commit, setting, hash_seed=1 + n).bug == bug for n in range(_REPEATS))


def judged(probe: CommitProbe, commit: str, answer: Answer) -> Origin:
    """Blame a commit that has the bug only if each parent passes where the commit fails."""
    details = probe.checkout.commit(commit)
    answers = [(parent, _beside(probe, parent, commit)) for parent in details.parents]
    in_doubt = [pair for pair in answers if pair[1].bug != "absent"]
    parent, of_parent = next(iter(in_doubt or answers), (None, None))
    kind: OriginKind = "regression" if answers and not in_doubt else "no_later_than"
    return Origin(
        commit=commit,
        day=details.day.isoformat(),
        kind=kind,
        answer=answer,
        parent=parent,
        of_parent=of_parent,
    )


def _beside(probe: CommitProbe, parent: str, commit: str) -> Answer:
    answer, setting = answer_of(probe, parent)
    if answer.bug != "absent":
        return answer
    if probe.ask(commit, setting).bug != "present":
        finding = "passes, but only with a Python or packages under which its child shows no bug"
    elif not shows_each_time(probe, parent, setting, "absent"):
        finding = "passes in some runs, and not in others"
    elif not shows_each_time(probe, commit, setting, "present"):
        finding = "passes, but its child does not fail in every run"
    else:
        return answer
    return Answer(bug="unknown", finding=finding, day=answer.day, python=answer.python)


def find_origin(probe: CommitProbe, hunks: list[Hunk]) -> Origin:
    """Search back from broken. The commits that changed these hunks' lines are tried first.

    Raises `AccidentError`, since what the machine spoilt must not pass for the end of the search.
    """
    commit = probe.history.broken.id
    answer, setting = answer_of(probe, commit)
    if answer.bug != "present":
        raise AccidentError(f"its broken version, run again, {answer.finding or 'passes'}")
    before_fix = probe.history.hunks.before.basis.commit or commit
    blamed = blamed_for(probe.checkout.git, before_fix, hunks)
    search = _Search(probe, blamed, {hunk.path for hunk in hunks})
    commit = search.along([commit], [commit], setting)
    while older := next(search.older_than(commit), None):
        commit = older
    origin = judged(probe, commit, answer_of(probe, commit)[0])
    for answer in probe.answers.values():
        _soundly(answer)
    return origin


@dataclass(frozen=True)
class _Search:
    probe: CommitProbe
    blamed: set[str]  # the commits that last changed the lines that the fix did
    paths: set[str]

    def older_than(self, commit: str) -> Iterator[str]:
        """Go as far as can be along each parent's own line. One that has the bug goes first."""
        probe, parents = self.probe, self.probe.checkout.commit(commit).parents
        asked = [(parent, *answer_of(probe, parent)) for parent in parents]
        for parent, answer, setting in sorted(asked, key=lambda each: each[1].bug != "present"):
            # A branch ends where it left the main line, which has its own turn.
            span = [parent] if parent == parents[0] else [parent, f"^{parents[0]}"]
            if _soundly(answer) == "present":
                if setting == AS_DECLARED and probe.ask(parent, held_to(parent)).bug == "present":
                    setting = held_to(parent)  # which spares a build for each commit
                yield self.along([parent], span, setting)
            elif answer.bug == "unknown":  # what lies beyond is likeliest to run as its child does
                found = self.along([commit, parent], span, answer_of(probe, commit)[1])
                yield from {found} - {commit}

    def along(self, start: list[str], span: list[str], setting: Setting) -> str:
        """Search the first parents that follow the `start`, whose first commit has the bug."""
        probe, git = self.probe, self.probe.checkout.git
        line = start + first_parents(git, *span)[1:]
        line += probe.checkout.commit(line[-1]).parents[:1]
        touching = set(first_parents(git, *span, touching=self.paths))

        def as_a_build_would(commit: str) -> Presence:
            return _soundly(answer_of(probe, commit)[0])

        groups = self.blamed, touching
        found = oldest_with_bug(line, lambda commit: _soundly(probe.ask(commit, setting)), *groups)
        # A build must see the bug there too, and it does not know in which setting it was found.
        if as_a_build_would(found) == "present":
            return found
        return oldest_with_bug(line[: line.index(found) + 1], as_a_build_would, *groups)


def _soundly(answer: Answer) -> Presence:
    if answer.is_spoilt:
        raise AccidentError(f"a commit {answer.finding}")
    return answer.bug
