from faultbook.features.export.splits import split
from faultbook.records.catalog import Heading

SHARES = {"train": 0.8, "test": 0.2}


def case(name, family=None, group=None):
    return Heading("digest", str(name), "case", family=family, group=group)


def test_the_parts_have_about_their_shares():
    assert 350 < split([case(n) for n in range(2_000)], SHARES).count("test") < 450


def test_the_order_of_cases_and_of_parts_changes_nothing():
    cases = [case(n, f"f{n // 2}", f"g{n // 3}") for n in range(200)]
    assert split(cases[::-1], dict(reversed(SHARES.items())))[::-1] == split(cases, SHARES)


def test_new_cases_variants_and_families_move_no_old_case():
    old = [case(n, f"f{n}", f"g{n // 2}") for n in range(100)]
    variants = [case(f"v{n}", f"f{n}", f"g{n // 2}") for n in range(100)]
    families = [case(f"w{n}", f"a{n}", f"g{n}") for n in range(100)]
    assert split(old + variants + families, SHARES)[:100] == split(old, SHARES)


def test_a_chain_of_families_and_groups_stays_together():
    chain = [case(n, f"f{n // 2}", f"g{(n + 1) // 2}") for n in range(100)]
    assert len(set(split(chain, {"a": 0.5, "b": 0.5}))) == 1
