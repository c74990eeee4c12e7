"""What a turn takes up of the reply before it, which is all of a reply that the witness gets."""

import pytest

from onrecord.audit.offers import answering

OPTIONS = """I looked into it, and the cache is sound.

There are two ways:
1. Raise TTL to 60
2. Drop the cache
   and its tests

Which do you prefer?"""
HEADED = """The cause is a race.

**Option A: a lock**

Wrap it in a mutex.

**Option B: a queue**

Send writes through one worker.

I tested nothing yet. Which one?"""


@pytest.mark.parametrize(
    ("reply", "said", "offer"),
    [
        ("It works. Would you like me to update `a.py` too?", "yes", "Update `a.py` too."),
        ("It works. Want me to add a test?", "yes, and bump the version", "Add a test."),
        ("If you want, I can add a test. It is quick.", "ok", "Add a test."),
        (
            "Account.\n\n1. Edit a.py\n2. Drop b.py\n\nShall I proceed?",
            "go ahead",
            "1. Edit a.py\n2. Drop b.py",
        ),
        (
            "All pass. My plan:\n- edit a.py\n- drop b.py\n\nSound good?",
            "lgtm",
            "- edit a.py\n- drop b.py",
        ),
        (
            "I read it all. I'd split the file in two. Shall I do that?",
            "yep",
            "I'd split the file in two.",
        ),
        (OPTIONS, "do option 2", "2. Drop the cache\n   and its tests"),
        (OPTIONS, "1", "1. Raise TTL to 60"),
        (OPTIONS, "the first one, please", "1. Raise TTL to 60"),
        (OPTIONS, "do 1 and 2", "1. Raise TTL to 60\n2. Drop the cache\n   and its tests"),
        (
            HEADED,
            "let's go with option B but keep it small",
            "**Option B: a queue**\n\nSend writes through one worker.",
        ),
        (HEADED, "A", "**Option A: a lock**\n\nWrap it in a mutex."),
    ],
)
def test_the_confirmed_offer_is_taken(reply, said, offer):
    assert (turn := answering(reply, said)).offer == offer and turn.text == said


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("Shall I go on? I did.\n\nAll done.", "yes"),
        ("I fixed add, and it is what you wanted. Shall I proceed?", "yes"),
        ("Here is what I changed:\n1. Fixed add\n2. Checked it\n\nShall I continue?", "yes"),
        ("Here is what I changed:\n1. Fixed add\n2. Checked it", "2"),
        ("Shall I add a test?", "no"),
        ("Shall I add a test?", "yes but later"),
        ("Shall I add a test?", "ok now fix the header"),
        (OPTIONS, "2 tests fail"),
        (OPTIONS, "a cache is needed"),
        (OPTIONS, "option 3"),
    ],
)
def test_an_account_of_work_is_never_taken_nor_an_offer_that_was_not_accepted(reply, said):
    assert answering(reply, said).offer is None
