import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord import masking, text

TOKEN = "ghp_" + "aB3dE5fG7h" * 4
BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
KEY = "-----BEGIN PRIVATE KEY-----\n" + f"{BODY}\n" * 20 + "-----END PRIVATE KEY-----\n"


@pytest.mark.parametrize("token", [TOKEN, "sk-" + "aB3dE5fG7h" * 4, "ghp_dummy" + "x" * 31])
@pytest.mark.parametrize("before", ["", "key=", "\x1b[32m", "a\\n", '"'])
def test_a_token_is_masked_wherever_it_stands(before, token):
    assert masking.mask(f"{before}{token} end") == f"{before}[secret] end"


@pytest.mark.parametrize(
    "plain", ["task-" + "a1" * 20, "commit " + "3f" * 20, "-----BEGIN PRIVATE KEY----- comes first"]
)
def test_other_text_is_left(plain):
    assert masking.mask(plain) == plain


@pytest.mark.parametrize("what", masking.TOKENS)
@settings(max_examples=15)
@given(st.data())
def test_no_shape_slips_past_the_quick_look(what, data):
    token = data.draw(st.from_regex(re.compile(masking.TOKENS[what], re.ASCII), fullmatch=True))
    assert masking.MASK in masking.mask(token)


def test_a_private_key_in_a_patch_keeps_its_lines():
    patch = "".join(f"+{line}\n" for line in KEY.splitlines()).encode() + b"+caf\xe9\n"
    masked = masking.mask_bytes(patch)
    assert BODY[:8].encode() not in masked and masked.count(b"\n+") == patch.count(b"\n+")
    assert masked.endswith(b"+-----END PRIVATE KEY-----\n+caf\xe9\n")


@pytest.mark.parametrize("secret", [TOKEN, "own0key1with2no3shape", KEY])
def test_no_cut_leaves_part_of_a_secret(secret):
    telling = BODY if secret is KEY else secret
    for lead in range(0, 1400, 3):
        whole = " " * lead + secret + " " * (1400 - lead)
        kept = masking.mask(text.cut(whole, 1400)).replace(secret, "")
        assert not any(telling[at : at + 8] in kept for at in range(4, len(telling) - 8)), lead


def test_a_title_is_masked_before_it_is_shortened():
    assert "ghp_" not in text.one_line(f"Use {TOKEN} here", 30)
