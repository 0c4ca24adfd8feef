import pytest

from faultbook.base.redaction import public_url, without_addresses, without_credentials

RANDOM = "q7Zk2PfX9mWb4TnL8vRc"


@pytest.mark.parametrize(
    "url",
    [
        f"postgres://{userinfo}@db:5432/shop"
        for userinfo in ("me:hush", "hush", "me:hu/sh", "me:hu#sh", "me:hu@sh", "hush:", "me:hu'sh")
    ]
    + [
        f"https://{RANDOM}:x@host/a",
        "https://host/a.whl?private_token=hush",
        "https://host/a?page=2&X-Amz-Signature=hush",
        "https://host/a;jsessionid=hush",
        "with url: /v1/charge?api_key=hush",
        "https://host/v3/0123456789ab0123456789ab01234567",
        "a bare sk_live_0123456789ab",
        "https://host/#access_token=hush",
        f"https://host/?q={RANDOM}",
        f"https://host/?{RANDOM}",
        f"https://host/{RANDOM}/simple/",
        "https://host/t/ab-0123456789ab/channel",
        "https://hooks.example/services/T01/B02/hush0hush0hush",
        "https://host/bot1234:hush-hush-hush/send",
        "https://host/?next=https%3A%2F%2Fme%3Ahush%40other%2F",
    ],
)
def test_a_credential_goes_wherever_it_stands(url):
    shown = without_credentials(f"See ({url}).")
    assert "REDACTED" in shown and shown.endswith(").")
    assert not any(part in shown for part in ("hu", "sh@", RANDOM, "0123456789ab"))
    assert without_credentials(shown) == shown


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/acme/shop/commit/3f2a9c1e5b7d4a608f1c2e3d4b5a69788796a5b4#diff-0a1b",
        "https://github.com/acme/auth/blob/main/token/SessionAuthentication/README.md#L4",
        "https://bugs.example/show_bug.cgi?id=12345&author=me&keywords=crash",
        "https://discuss.example/t/pep-723-inline-script-metadata/31151",
        "https://host:8080/pkg@v1.2/HowToWriteUnitTests2024",
        "https://host/rates?country_code=UK&sort_key=name&max_tokens=1000&key=colour&code=404",
        "https://github.com/acme/auth/commit/3f2a9c1e5b7d4a608f1c2e3d4b5a69788796a5b4",
        f"https://docs.example/document/d/{RANDOM}/edit",
        "ssh://git@host/acme/shop.git",
        "http://user:password@localhost/?token={token}",
        "https://me:${PASSWORD}@host/",
    ],
)
def test_an_ordinary_url_stays(url):
    assert without_credentials(url) == url


def test_a_sites_own_address_still_leads_there():
    assert public_url("https://ci:hush@host/shop?token=hush") == "https://host/shop"
    assert public_url("?path=/docs/") == "?path=/docs/"


def test_addresses_go_and_other_uses_of_the_sign_stay():
    gone = "a.b+c@corp.example 1+bot[bot]@users.noreply.example <root@box>"
    gone += " é@例え.example a%40b.example _c@d.example_ e@f.example--thanks"
    assert "example" not in without_addresses(gone) and "root" not in without_addresses(gone)
    kept = "Thanks @someone: use `@pytest.mark.slow`, checkout@v4.1.2, pkg@1.2.3 and a @ b.T"
    kept += " in logo@2x.png"
    assert without_addresses(kept) == kept
