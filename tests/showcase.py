"""One casebook with a record of every kind, which the site's and the browser's tests both read."""

import json
import shutil

from tests.helpers import BROKEN, CHECKS, FIXED, SAMPLES, Casebook, json_case, program

HOSTILE = (
    "<script>window.hacked=1</script><img src=x onerror='window.hacked=1'>\"'&amp; ]]> --> "
    "{{ 7*7 }} {% raw %} {# x #} [[wiki]] *star* [a](javascript:window.hacked=1) "
    "FAULTBOOKBODY FAULTBOOKTITLE \x00\x1b[31m\u202e\ud800 malice"
)
SECRET = "zanzibar"
NUMBERS = list(range(600, 700))
PROSE_FIELDS = ("title", "abstract", "contract", "root_cause", "failed_approach", "repair")
PROSE_FIELDS += ("relevance", "method", "limitations", "variant_policy", "license")
GROUPING_FIELDS = ("category", "family", "variant", "evaluation_group")

_ODD_VALUES = r"""[
    ("nan", 0, float("nan")), ("huge", 1, 10**40), ("hidden", 2, "a\u200bb"), ("pair", 3, [1, 2]),
]"""


def build_showcase(root, site_url, features=(), generator="mkdocs", **options):
    book = Casebook(root)
    palettes = [
        {"media": "(prefers-color-scheme: light)", "scheme": "default"},
        {"media": "(prefers-color-scheme: dark)", "scheme": "slate"},
    ]
    theme = {"name": "material", "font": False, "palette": palettes, "features": list(features)}
    book.configure({"site_url": site_url, "theme": theme}, jobs=2, **options)
    book.write("docs/guide.md", "# Guide\n\nA marmalade recipe. See [](case:AGE-1#repair).\n")
    _add_ordinary(book)
    _add_troubled(book)
    _add_awkward(book)
    _add_hostile(book)
    for sample in SAMPLES.glob("*.json"):
        shutil.copy(sample, book.records)
    book.build("--with", generator)
    return book


def _add_ordinary(book):
    family = {"family": "age", "evaluation_group": "Boundaries", "category": "Door policy"}
    links = ["https://tracker.example/7", "javascript:window.hacked=1"]
    book.add(json_case("AGE-1", variant=1, aliases=["OLD-77"], links=links, **family))
    book.add(json_case("AGE-10", variant=2, **family))
    contract = "Keep the `maxRetryCount` while **running** the `back_off` loop."
    files = {"helper.py": "LIMIT = 18\n", "data.bin": b"\xff\x00"}
    book.add_folder("DIR-5", contract=contract, category="C++", files=files)
    review = {"claims": [{"claim": "It is right.", "verdict": "contradicted"}]}
    review["claims"][0]["findings"] = [{"text": "Eighteen is left out.", "line": 2}]
    saved = [{"name": c["name"], "passed": c["input"] != 18} for c in CHECKS]
    submission = {"kind": "submission", "source": BROKEN, "case": "DIR-5", "checks": saved}
    book.add(submission | {"id": "try-1", "title": "A first try", "review": review, "raw": SECRET})
    book.add(submission | {"id": f"{SECRET}-2", "visibility": "private"})
    book.add(json_case(f"{SECRET}-1", visibility="draft", category=SECRET, family="age"))
    book.add(submission | {"id": f"{SECRET}-3", "case": f"{SECRET}-1"})


def _add_troubled(book):
    lie = {"fixed": {"passed": True, "exit_code": 0}}
    book.add(json_case("LIE-1", fixed=BROKEN, verification=lie, category="Door policy"))
    stored = [{"check": c["name"], "actual": "as-stored"} for c in CHECKS]
    book.add(json_case("DRIFT-1", verification={"fixed": {"observations": stored}}))
    book.add(json_case("GONE-1", withdrawn="It was a duplicate."))
    book.add(json_case("HASH-1", sha256="0" * 64))
    crash = json_case("CRASH-1")
    crash["implementations"]["fixed"]["source"] = program("import json\njson.loads('')\n" + FIXED)
    book.add(crash)
    odd = 'def solve(n):\n    return [float("inf"), 10**40 + 1, "ab", (1, 2)][n]\n'
    book.add(json_case("ODD-1", broken=odd, attempt=None, fixed=odd + "\n", fixtures=_ODD_VALUES))
    book.add_folder("RAISE-1", files={"broken.py": "def solve(age):\n    return age / 0\n"})


def _add_awkward(book):
    """Long values that differ only in a space beside backticks, a long program, and Hebrew."""
    table = "".join(f"ROW_{n} = {n}  # the same in every version\n" for n in range(20))
    code = table + "\ndef solve(numbers):\n    return {'line': '`a`%s end', 'numbers': numbers}\n"
    check = {"input": NUMBERS, "expected": {"line": "`a` end", "numbers": NUMBERS}}
    files = {"broken.py": code % " ", "attempt.py": None, "fixed.py": code % ""}
    story = {"root_cause": "# Why\n\n- It writes `a  b`\n- not ``a`b``"}
    book.add_folder("WIDE-1", checks=[check], files=files, **story)
    book.add_folder("WIDE-2", checks=[check], files=files | {"fixed.py": code % "  "})
    table = "".join(f"ROW_{n} = {n}\n" for n in range(3000))
    files = {"broken.py": table + BROKEN, "attempt.py": None, "fixed.py": table + FIXED}
    book.add_folder("LONG-1", files=files)
    files = {"broken.py": 'def solve(_):\n    return ["אב\\u202e"]\n', "attempt.py": None}
    files["fixed.py"] = 'def solve(_):\n    return ["אב גד", "הו"]\nזח, כל = 1, 2\n'
    book.add_folder("RIGHT-1", checks=[{"input": 0, "expected": ["אב גד", "הו"]}], files=files)


def _add_hostile(book):
    fields = dict.fromkeys(PROSE_FIELDS + GROUPING_FIELDS, HOSTILE)
    fields |= {"provenance": {HOSTILE: HOSTILE}, "links": [HOSTILE, "https://a.example/'\"><b>"]}
    comment = "# </code></div><script>window.hacked=1</script> \u202e\x1b\n"
    code = {"broken": comment + "def solve(x):\n    return x[::-1]\n", "attempt": None}
    code["fixed"] = "def solve(x):\n    return x\n"
    book.add(json_case("EVIL-1", fixtures=ascii([(HOSTILE, HOSTILE, HOSTILE)]), **code, **fields))
    markdown = (
        f"{HOSTILE}\n\n![i](https://b.example/i.png) <https://c.example> [d](&#106;avascript:1)"
    )
    checks = [{"name": HOSTILE, "input": HOSTILE, "expected": HOSTILE}]
    sources = {role: {"source": source} for role, source in code.items() if source}
    book.add(
        {"id": "EVIL-2", "prose_format": "markdown", "implementations": sources, "checks": checks}
        | fields
        | {"contract": markdown, "files": {"x'&.txt": "</pre><script>window.hacked=1</script>"}}
    )
    claim = {"claim": HOSTILE, "verdict": "unclear", "findings": [{"text": HOSTILE, "line": 1}]}
    texts = dict.fromkeys(("title", "abstract", "date", "task", "file", "category"), HOSTILE)
    book.add(
        {"kind": "submission", "id": "EVIL-3", "source": code["broken"], "checks": checks, **texts}
        | {"review": {"limit": HOSTILE, "claims": [claim]}, "provenance": {"note": HOSTILE}}
    )


def published(book, url):
    return json.loads((book.site / url / "record.json").read_bytes())
