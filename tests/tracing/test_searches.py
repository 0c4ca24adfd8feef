"""The two searches by themselves, on histories too many and too long to run."""

from hypothesis import given
from hypothesis import strategies as st
from packaging.version import Version

from faultbook.features.tracing.bisecting import oldest_with_bug
from faultbook.features.tracing.releases import first_with_fix
from faultbook.features.tracing.sampling import Sample
from faultbook.repositories.releases import Release

STATES = {"x": "affected", "o": "unaffected", "?": "unknown"}
BUGS = {"x": "present", "o": "absent", "?": "unknown"}


def release(number, *parents):
    lineage = 1 << number
    for parent in parents:
        lineage |= parent.lineage
    return Release(str(number), (str(number),), Version(str(number)), number, 1 << number, lineage)


def sampled(before, after):
    line = [release(0)]
    while len(line) < len(before + after):
        line.append(release(len(line), line[-1]))
    past = set(line[: len(before)])
    sample = Sample(line, lambda r: STATES[(before + after)[r.time]], set(line) - past, past, past)
    sample.take()
    return sample


@given(st.integers(0, 30), st.integers(0, 30), st.integers(1, 60), st.integers(0, 30))
def test_every_affected_release_is_found_in_few_runs(unrunnable, sound, affected, mended):
    before, after = "?" * unrunnable + "o" * sound + "x" * affected, "o" * mended
    sample = sampled(before, after)
    for each, sign in zip(sample.releases, before + after, strict=True):
        may_be_unknown = sign == "o" and each in sample.earlier
        assert sample.state_of(each) in (STATES[sign], "unknown" if may_be_unknown else None)
    assert len(sample.states) <= 18
    assert [r.time for r in first_with_fix(sample, is_commit=True)] == [len(before)][:mended]


@given(st.integers(1, 30), st.integers(0, 70), st.integers(0, 20), st.sampled_from("ox?"))
def test_a_new_tag_costs_one_run_whatever_it_shows(affected, mended, since, sign):
    before, after = "x" * affected, "o" * mended + sign * since
    cached = {each.time for each in sampled(before, after).states}
    assert {each.time for each in sampled(before, after + sign).states} - cached == {
        len(before + after)
    }


def test_nothing_is_inferred_across_lines_and_each_line_has_its_first_fix():
    main = [release(0)]
    for number in range(1, 10):
        main.append(release(number, main[-1]))
    stable = [release(10, main[-1])]
    for number in range(11, 20):
        stable.append(release(number, stable[-1]))
    later = [
        release(number, main[-1]) for number in (20, 21, 22, 23)
    ]  # each on a branch of its own
    state = lambda r: "affected" if r.time < 14 else "unaffected"  # noqa: E731
    sample = Sample(main + stable + later, state, set(later), set(main), set(main))
    sample.take()
    assert [r.time for r in first_with_fix(sample, is_commit=True)] == [14, 20]
    assert [sample.state_of(r) for r in stable] == list(map(state, stable))
    assert sample.state_of(later[1]) == "unknown"


def oldest(signs, suspects=()):
    asked = []

    def ask(place):
        asked.append(place)
        return BUGS[signs[place]]

    return oldest_with_bug(range(len(signs)), ask, suspects), len(asked)


@given(
    st.integers(1, 900), st.integers(0, 900), st.sampled_from("o?"), st.sets(st.integers(0, 1800))
)
def test_the_edge_is_found_whichever_commits_are_suspected(affected, older, sign, suspects):
    found, runs = oldest("x" * affected + sign * older, suspects)
    assert found == affected - 1
    assert runs <= 35


@given(st.integers(1, 99), st.integers(1, 50), st.integers(1, 50), st.integers(1, 99))
def test_commits_that_cannot_run_do_not_hide_a_regression(newer, unsound, older, sound):
    signs = "x" * newer + "?" * unsound + "x" * older + "o" * sound
    assert oldest(signs)[0] == newer + unsound + older - 1


def test_suspects_shorten_the_search():
    signs = "x" * 700 + "o" * 300
    assert oldest(signs, {10, 300, 699, 800})[1] <= 4 < oldest(signs)[1]
