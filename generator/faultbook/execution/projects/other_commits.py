"""Running a case's checks on other commits than its versions, with as few builds as can be."""

import contextlib
from dataclasses import replace

from faultbook.execution.environments.uv import InstallError
from faultbook.execution.projects.declarations import Project
from faultbook.execution.projects.ingredients import NEEDS_COMPILING
from faultbook.execution.projects.installing import Dependencies, Installer
from faultbook.execution.projects.runner import ProjectRunner
from faultbook.repositories.entries import GitTree


class CommitRunner(ProjectRunner):
    """The runner of one commit, and of the case's versions as its controls."""

    def __init__(self, installer: Installer, commit: str, held: Dependencies | None) -> None:
        """Every tree gets the `held` dependencies, if there are any, instead of its own."""
        super().__init__(installer)
        self.commit, self.held = commit, held

    def installation_of(self, tree: GitTree) -> tuple[Dependencies, GitTree]:
        commit, held = tree.basis.commit, self.held
        if held and held.only_copies_code:
            return held, held.version.tree
        if held:
            version = self.installer.version_of(commit, held.version.python)
            projects = [Project(version.tree, project.folder) for project in held.projects]
            dependencies = replace(held, version=version, projects=projects)
        else:
            dependencies = self.installer.dependencies(commit)
        # Without the case's tests, a build serves every case. A patch has its basis's commit.
        is_unedited = commit == self.commit != self.installer.fix.commit
        return dependencies, dependencies.version.tree if is_unedited else tree


class OtherCommits:
    """Makes the runners, and raises `InstallError` if it cannot."""

    def __init__(self, of_case: ProjectRunner) -> None:
        self.of_case, self.installer = of_case, of_case.installer

    def as_declared(self, commit: str) -> CommitRunner:
        with self.of_case.installing():
            self.installer.require_python_of_fix(commit)
            return self._built(commit, None)

    def held_to(self, other: str, commit: str) -> CommitRunner:
        with self.of_case.installing():
            return self._built(commit, self.installer.dependencies(other))

    def on_the_day_of(self, other: str, commit: str) -> CommitRunner:
        with self.of_case.installing():
            return self._built(commit, self.installer.on_its_own_day(other))

    def can_stand_for(self, other: str, commit: str) -> bool:
        """Tell whether another commit's environment will do for this one.

        It will if that is plain Python with no dependencies. Had this one any, it would fail to
        import them.
        """
        with contextlib.suppress(InstallError), self.of_case.installing():
            self.installer.require_python_of_fix(commit)
            theirs, paths = (
                self.installer.dependencies(other),
                self.installer.checkout.tree(commit).files,
            )
            is_plain = theirs.only_copies_code and not theirs.needs_packages
            return is_plain and not any(map(NEEDS_COMPILING.fullmatch, paths))
        return False

    def _built(self, commit: str, held: Dependencies | None) -> CommitRunner:
        """Build it ahead of its runs, which would not tell the network's failure from its own."""
        runner = CommitRunner(self.installer, commit, held)
        dependencies, tree = runner.installation_of(self.installer.checkout.tree(commit))
        dependencies.builds(tree)
        return runner
