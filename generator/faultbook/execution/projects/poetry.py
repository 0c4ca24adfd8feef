"""Poetry's tables of dependencies, as lines of requirements. Its backend omits the groups."""

import re
from collections.abc import Iterator
from typing import Any


def lines_of(table: dict[str, Any] | None) -> Iterator[str]:
    for name, wanted in (table or {}).items():
        for choice in wanted if isinstance(wanted, list) else [wanted]:
            details = choice if isinstance(choice, dict) else {"version": choice}
            if name != "python" and not details.get("optional"):
                yield _line(name, details)


def specifier(constraint: str) -> str:
    """Translate `^1.2`, `~1.2` and bare versions. Of alternatives, the last is the newest."""
    last = re.split(r"\|+", constraint)[-1]
    clauses = re.findall(r"([<>=!~^]*) *(\d[^\s,]*)", last)
    return ",".join(_clause(operator, version) for operator, version in clauses)


def _clause(operator: str, version: str) -> str:
    if operator not in ("^", "~"):
        return f"{'==' if operator in ('', '=') else operator}{version}"
    parts = re.findall(r"\d+", re.split(r"[^\d.]", version)[0])
    first_significant = next((i for i, part in enumerate(parts) if int(part)), len(parts) - 1)
    held = parts[: first_significant + 1] if operator == "^" else parts[:2]
    return f">={version.removesuffix('.*')},=={'.'.join(held)}.*"


def _line(name: str, details: dict[str, Any]) -> str:
    extras = f"[{','.join(details['extras'])}]" if details.get("extras") else ""
    if "path" in details:
        return f"./{details['path']}{extras}"
    if "git" in details:
        revision = details.get("rev") or details.get("tag") or details.get("branch") or "HEAD"
        wanted = f" @ git+{details['git']}@{revision}"
    else:
        wanted = (
            f" @ {details['url']}" if "url" in details else specifier(details.get("version", ""))
        )
    markers = [f"({details['markers']})"] if "markers" in details else []
    markers += [f"sys_platform == '{details['platform']}'"] if "platform" in details else []
    if pythons := details.get("python"):
        choices = (
            re.findall(r"([<>=!~]+)([^,]+)", specifier(c)) for c in re.split(r"\|+", pythons)
        )
        each = [" and ".join(f"python_full_version {o} '{v}'" for o, v in c) for c in choices if c]
        markers += [f"({' or '.join(each)})"] if each else []
    return f"{name}{extras}{wanted}" + (f" ; {' and '.join(markers)}" if markers else "")
