import pytest

from faultbook.base.errors import FaultbookError
from faultbook.scaffold.requirement import given_requirement, is_local


@pytest.mark.parametrize(
    ("source", "url"),
    [
        ("git+https://example.com/a/b@v1", "git+https://example.com/a/b@v1"),
        ("faultbook @ git+https://example.com/a/b", "git+https://example.com/a/b"),
        ("https://example.com/a/b.git", "git+https://example.com/a/b.git"),
        ("git@example.com:a/b.git", "git+ssh://git@example.com/a/b.git"),
        ("https://example.com/f.whl#sha256=00", "https://example.com/f.whl#sha256=00"),
    ],
)
def test_a_url_is_written_as_pip_reads_it(source, url, tmp_path):
    requirement = given_requirement(source, tmp_path)
    assert requirement == f"faultbook @ {url}"
    assert not is_local(requirement)


def test_a_wheel_is_local_unless_it_travels_with_the_casebook(tmp_path):
    wheel = tmp_path / "f.whl"
    wheel.touch()
    assert given_requirement(str(wheel), tmp_path) == "./f.whl"
    assert not is_local("./f.whl")
    outside = given_requirement(str(wheel), tmp_path / "book")
    assert outside == f"faultbook @ {wheel.as_uri()}"
    assert is_local(outside)


@pytest.mark.parametrize(
    "source", ["faultbook", "faultbook==0.1", "", "absent.whl", "https://example.com/a\nother"]
)
def test_a_name_is_no_source(source, tmp_path):
    with pytest.raises(FaultbookError, match="is not a URL, a wheel or a checkout"):
        given_requirement(source, tmp_path)
