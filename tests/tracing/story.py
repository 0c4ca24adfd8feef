"""A built casebook in which one fix brings in the next bug."""

import json

from tests.tracing.past import TEST, Past

URL = "https://example.com/shop"
TOKEN = "tok-9f8e7d6c5b4a3f2e"
GAP = "\n" + "# filler\n" * 8
LONG = "".join(f"TIDY_{number} = {{0}}\n" for number in range(400))
ZERO = "from shop import total\n\ndef test_nothing():\n    assert total([]) == 0\n"


def shop(tidy, body, last="LAST = 1\n"):
    return GAP.join([LONG.format(tidy), f"def total(prices):\n    return {body}", last])


def build_story(root, config=None):
    past = Past(root)
    past.book.configure(config, repos={"shop": {"path": str(past.repo.root), "url": URL}})
    past.commit(shop(1, "sum(prices) or None"), "1.0", **{"CHANGES.rst": "Changes\n=======\n\n"})
    past.origin = past.fix(
        shop(
            1,
            f"sum(set(prices))  # {TOKEN}, password = 'summer2019x'",
            "LAST = 'beside the point'\n",
        ),
        "1.1",
        "<i>&x",
        name="FIRST",
        test=ZERO,
        message="Count <b>nothing</b> as zero",
        **{".env": f"API_TOKEN={TOKEN}\n"},
    )
    past.commit(shop(1, "sum(set(prices))"), "1.2", **{".env": None})
    news = "Changes\n=======\n\n- Equal ``prices`` <em>all</em> count. :issue:`12`\n"
    past.fix(
        shop(2, "sum(prices)"),
        "1.3",
        name="SECOND",
        test=TEST,
        day="2025-03-05",
        **{"CHANGES.rst": news},
    )
    past.claim(root_cause="A set forgets repeats.")
    assert past.run("trace").code == 0
    patch = past.repo.git("diff", "HEAD~", "HEAD", "--", "shop.py") + "\n"
    answer = {
        "kind": "submission",
        "id": "ada",
        "case": "SECOND",
        "source": f"So:\n```diff\n{patch}```",
    }
    past.book.write("records/ada.json", json.dumps(answer))
    past.book.build("--strict")
    return past
