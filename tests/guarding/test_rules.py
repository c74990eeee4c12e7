import pytest

from onrecord.config import GuardSettings
from onrecord.guarding.rules import objections
from onrecord.trees.diff import Diff, MemoryTree

# Made up, and in pieces, so that this file passes guard itself.
NOISE = "q7Zp2LmV9xKd" + "4RtB8nWc3HsY" + "6fGj1AeU5oPi"
PEM = "-----BEGIN {0}-----\nMIIE" + NOISE + "\n-----END {0}-----\n"


def found(after, before=None, **settings):
    diff = Diff(MemoryTree(before or {}), MemoryTree(after))
    result = list(objections(diff, GuardSettings(**settings)))
    assert not any(NOISE[:12] in item.message for item in result)
    return [(item.kind, item.file, item.line, item.blocks) for item in result]


@pytest.mark.parametrize(
    "path", [".env", "a/.env.local", "credentials.json", "secrets.yml", "a.pem", "a.key", "id_rsa"]
)
def test_a_sensitive_file_blocks_but_its_removal_does_not(path):
    assert found({path: "x"}) == [("sensitive-file", path, None, True)]
    assert found({}, {path: "x"}) == []


@pytest.mark.parametrize(
    "path", [".env.example", "secrets.py", "docs/secrets.md", "id_rsa.pub", "environment.yml"]
)
def test_a_near_name_passes(path):
    assert found({path: "API_KEY=your-key-here\n"}) == []


def test_a_certificate_passes_and_a_private_key_does_not():
    assert found({"ca.pem": PEM.format("CERTIFICATE")}) == []
    assert found({"notes.txt": PEM.format("RSA PRIVATE KEY")}) == [("secret", "notes.txt", 1, True)]


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.py", f'x = "ghp_{NOISE}"'),
        ("a.py", f"# AKIA{NOISE[:16].upper()}"),
        (".env.example", f"KEY=sk-ant-api03-{NOISE}"),
        ("a.js", f'const apiKey = "{NOISE}"'),
        ("a.yml", f"db_password: {NOISE[:12]}"),
        ("a.py", f'URL = "postgres://app:{NOISE}@db.corp.net/app"'),
        ("tests/test_a.py", f'x = "sk_live_{NOISE}"'),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_secret_blocks_at_its_line(path, line, encoding):
    assert found({path: f"\n{line}\n".encode(encoding)}) == [("secret", path, 2, True)]
    assert found({path: f"{line}\n"}, allow=(path,)) == []
    assert found({path: f"  {line}\n"}, {path: f"{line}\n"}) == []


@pytest.mark.parametrize(
    "line",
    [
        'key = "AKIAIOSFODNN7EXAMPLE"',
        'token = "ghp_' + "x" * 36 + '"',
        'password = os.environ["DB_PASSWORD_2"]',
        'api_key = "${API_KEY_2024_PROD}"',
        'url = "postgres://app:postgres@localhost/app"',
        'HEADER = "-----BEGIN RSA PRIVATE KEY-----"',
        'password = "Enter at least 8 letters"',
        f'digest = "{NOISE}"',
    ],
)
def test_a_placeholder_passes(line):
    assert found({"a.py": line + "\n"}) == []


def test_a_doubtful_value_in_a_test_only_warns():
    assert found({"tests/a.py": f'token = "{NOISE}"'}) == [("secret", "tests/a.py", 1, False)]


def test_the_projects_rules():
    rules = {"protected": ("db/",), "forbidden": ("breakpoint()",)}
    before = {"db/a.sql": "one\n", "a.py": "breakpoint()\n"}
    assert found(before | {"mydb/a": "x", "a.py": "breakpoint()\nx\n"}, before, **rules) == []
    assert found(
        {"moved.sql": "one\n", "a.py": "breakpoint()\nx; breakpoint()\n"}, before, **rules
    ) == [
        ("forbidden", "a.py", 2, True),
        ("protected", "db/a.sql", None, True),
    ]


def test_conflict_markers_but_not_an_underline():
    assert found({"a.py": "<" * 7 + " HEAD\n=======\n" + ">" * 7 + " b\n"}) == [
        ("conflict", "a.py", 1, True)
    ]
    assert found({"a.rst": "Heading\n=======\n"}) == []


def test_a_file_too_large_to_scan_is_said_to_be():
    assert found({"dump.sql": "x" * 3_000_000}) == [("unscanned", "dump.sql", None, False)]


@pytest.mark.parametrize(
    "shape",
    [
        'send("whsec_{}")',
        'send("lin_api_{}a1b2")',
        'headers = {{"Authorization": "Bearer {}"}}',
        'key = os.getenv("API_KEY", "{}")',
        'link = "Server=db;Password={};"',
        'SECRET_KEY = "{}(#k!"',
        'API_TOKEN_PROD = "{}"',
        'db_pwd = "{}"',
    ],
)
def test_a_secret_is_told_from_a_placeholder_in_the_same_place(shape):
    assert found({"a.py": shape.format(NOISE)}) == [("secret", "a.py", 1, True)]
    assert found({"a.py": shape.format("A" * 36)}) == []


def test_a_rename_that_takes_a_secret_out_of_a_place_meant_for_it():
    secret = f"KEY=ghp_{NOISE}\n"
    assert found({".env.example": secret}, {".env": secret}) == [
        ("secret", ".env.example", 1, True)
    ]
    assert found({"a.ini": secret}, {"samples/a.ini": secret}, allow=("samples/",)) == [
        ("secret", "a.ini", 1, True)
    ]
    assert found({"b.ini": secret}, {"a.ini": secret}) == []
