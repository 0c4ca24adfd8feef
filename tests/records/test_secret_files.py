import pytest

from faultbook.records.secret_files import is_secret_file
from faultbook.records.secrets import Secrets

KEY = "\n".join(f"{n}MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cK" for n in "ab")
PEM = f"-----BEGIN PRIVATE KEY-----\n{KEY}\n-----END PRIVATE KEY-----\n"


def test_which_files_hold_secrets():
    secret = ".env a/.env.local prod.env .envrc .envs/live/django .netrc .pypirc certs/server.key"
    secret += " id_ed25519 a.PEM secrets.yml config/db-credentials.json .aws/config live.tfvars"
    secret += " secrets/db_password.txt"
    plain = ".env.example secrets.py env.py id_rsa.pub docs/secrets.md keys.json environment.yml"
    assert [name for name in f"{secret} {plain}".split() if is_secret_file(name)] == secret.split()


@pytest.mark.parametrize(
    "content",
    [
        "A=hush4hush",
        "export DB_PASSWORD='hush4hush'  # live\r\n",
        'A = "hush4hush"',
        "A=hush4hush # live",
        "# OLD_TOKEN=hush4hush",
        "URL=postgres://me:hush4hush@db/shop",
        "db:\n  password: hush4hush\n",
        '{"a":{"b":"hush4hush","c":1}}',
        '{"port": 5432, "password": "hush4hush"}',
        'api_keys = ["other-one", "hush4hush"]',
        "db: {user: app, password: hush4hush}",
        'CREDS={"id":7,"client_secret":"hush4hush"}',
        'A="one\nhush4hush"',
        "machine host login me password hush4hush",
        "db:5432:shop:me:hush4hush",
        "//registry.example/:_authToken=hush4hush",
        "https://me:hush4hush@host",
        "hush4hush\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_value_is_found_in_any_usual_format(content, encoding):
    secrets = Secrets.in_file(content.encode(encoding))
    assert secrets.mask_output("Settings(a='hush4hush')") == "Settings(a='REDACTED')"


@pytest.mark.parametrize(
    ("content", "value"),
    [
        ("PASSWORD='$uperS3cret'", "$uperS3cret"),
        ("PASSWORD=[k7-zr4", "[k7-zr4"),
        ("CONN=Server=db;Pwd=Tr0ub4d;Encrypt=yes", "Tr0ub4d"),
        ("ADMIN_TOKEN=x1y", "x1y"),
        ("hunt3r2\n", "hunt3r2"),
        ("correct horse battery\n", "correct horse battery"),
        ("#Pk93-vv\n", "#Pk93-vv"),
        ("insecure-w7k2pz0q9xm4hv81tb3nc6ry5=fj\n", "insecure-w7k2pz0q9xm4hv81tb3nc6ry5=fj"),
        ("TOKEN=Zq81mT4vXw92Lk3Rb7Ns", "zq81mt4vxw92lk3rb7ns"),
    ],
)
def test_a_value_that_looks_like_syntax_is_found(content, value):
    assert Secrets.in_file(content.encode()).mask_output(f"'{value}'") == "'REDACTED'"


@pytest.mark.parametrize(
    ("printed", "shown"),
    [
        (r"'Zq9\\ä&xW7-kLm2Pv'", "'REDACTED'"),
        (r"b'Zq9\\\xc3\xa4&xW7-kLm2Pv'", "b'REDACTED'"),
        ("p=Zq9%5C%C3%A4%26xW7-kLm2Pv", "p=REDACTED"),
        ("Settings(pw='Zq9...m2Pv', port=80)", "Settings(pw='REDACTED...REDACTED', port=80)"),
        ("Basic bWU6WnE5XMOkJnhXNy1rTG0yUHY=", "Basic bWU6REDACTEDUHY="),
        ("- W7-kLm2Pv", "- REDACTED"),
        ("debug=True, port='80', timeout=5", "debug=True, port='80', timeout=5"),
        (r"'\nstaging' in restaging", r"'\nREDACTED' in restaging"),
        ("\x1b[35mstaging %3Dstaging staging_2", "\x1b[35mREDACTED %3DREDACTED REDACTED_2"),
    ],
)
def test_a_value_is_masked_however_it_is_printed_and_short_ones_stay(printed, shown):
    content = "PW=Zq9\\ä&xW7-kLm2Pv\nPORT=80\nTIMEOUT=5\nDEBUG=True\nSTAGE=staging"
    assert Secrets.in_file(content.encode()).mask_output(printed) == shown


def test_code_loses_credentials_and_keeps_ordinary_words():
    secrets = Secrets.in_file(b"PASSWORD=password\nSTAGE=staging\nTOKEN=hush4hush\nKEY_NAME=if_any")
    code = f"password = 'hush4hush' if staging else if_any,  {PEM}"
    assert secrets.mask_source(code) == code.replace("hush4hush", "REDACTED").replace(
        KEY, "REDACTED\nREDACTED"
    )


def test_a_key_is_masked_without_its_armour_too():
    shown = Secrets.in_file(PEM.encode()).mask_output(f"left: {KEY[20:60]!r}")
    assert "REDACTED" in shown and len(shown) < 35
