"""A shop with two lines of releases, and a case of every state."""

import json

from tests.helpers import Casebook
from tests.repositories.making import Repo

URL = "https://example.com/team/shop"
HOSTILE = "<b>&]]>\x00\ufffe *x* [a](b)"
PATCHES = [f"v1.2.{number}" for number in range(1, 7)]
ONE, RAISES = "def f():\n    return 1\n", "def f():\n    return {}['weekend']\n"
TWO = "def f():\n    return 2\n"


class Saga:
    """TAX is backported, ROUND is a regression, CART is back, and MAIL's module has gone."""

    def __init__(self, root):
        self.repo, self.book = Repo(root / "shop"), Casebook(root / "book")
        self.fixes, self.news = {}, "Changes\n=======\n\n"
        files = {"__init__": "", "tax": ONE, "cart/__init__": RAISES, "cart/round": TWO}
        files |= {"mail": ONE, "late": ONE, "hush": ONE}
        start = {f"shop/{name}.py": code for name, code in files.items()}
        self.commit("2023-12-01", start | {"CHANGES.rst": self.news}, "v1.0")
        links = ["https://jira.example/browse/PAY-77", "https://bugs.example/show_bug.cgi?id=4242"]
        links += ["https://book.example/cases/late/", "https://docs.example/3/"]
        self.fix("TAX", "tax", "2024-03-05", "Tax is right. :issue:`12`", "v1.1rc1", links=links)
        self.commit("2024-03-20", {}, "v1.1")
        self.repo.git("switch", "--quiet", "--create", "1.0.x", "v1.0")
        self.commit("2024-03-21", {"shop/tax.py": TWO}, "v1.0.1")
        self.repo.git("switch", "--quiet", "main")
        self.origin = self.commit("2024-04-01", {"shop/cart/round.py": ONE}, "v1.2")
        for tag in PATCHES:
            self.commit("2024-05-01", {}, tag)
        self.fix("CART", "cart/__init__", "2024-09-01", "Weekends work, see OPS-5 and UTF-8.")
        self.fix("HUSH", "hush", "2024-09-02", visibility="private")
        self.fix("MAIL", "mail", "2024-10-01", title=HOSTILE, category="E-mail")
        self.fix("ROUND", "cart/round", "2025-02-01", None, "v2.0", origin=self.origin)
        self.commit("2025-02-02", {}, "shop/2.1")
        self.fix("LATE", "late", "2025-03-01", root_cause="It is late.")
        self.fix("GONE", "gone", "2025-03-02", withdrawn="It was no bug.")
        self.commit("2025-04-01", {"shop/cart/__init__.py": RAISES, "shop/mail.py": None})

    def commit(self, day, files, *tags):
        commit = self.repo.commit(f"Work of {day}", files, day)
        for tag in tags:
            self.repo.git("tag", tag)
        return commit

    def fix(self, name, module, day, news=None, *tags, **keys):
        imported = module.removesuffix("/__init__").replace("/", ".")
        test = f"tests/test_{name.lower()}.py"
        self.news += f"- {news}\n" if news else ""
        files = {f"shop/{module}.py": TWO, "CHANGES.rst": self.news}
        files[test] = f"from shop.{imported} import f\n\ndef test_it():\n    assert f() == 2\n"
        broken = self.repo.git("rev-parse", "HEAD")
        self.fixes[name] = self.commit(day, files, *tags)
        versions = {"broken": broken, "fixed": self.fixes[name]}
        case = {"title": f"Mend {name.lower()}", "repo": "shop", "versions": versions}
        self.book.write(f"records/{name}/case.yml", json.dumps(case | {"tests": [test]} | keys))

    def build(self, site_url, generator):
        palettes = [
            {"media": "(prefers-color-scheme: light)", "scheme": "default"},
            {"media": "(prefers-color-scheme: dark)", "scheme": "slate"},
        ]
        theme = {"name": "material", "font": False, "palette": palettes}
        config = {"site_url": site_url, "theme": theme | {"features": ["navigation.instant"]}}
        shop = {"path": str(self.repo.root), "url": URL, "releases": ["v*", "shop/*"]}
        self.book.configure(config, repos={"shop": shop})
        self.book.build("--with", generator, "--site-dir", generator)
