"""What programs may rely on. contract.txt lists it, one promise a line: a release may add lines and never removes one.

Any test can pin something, under a topic that no other test uses:

    holds("exit-wait", [f"a failed run = {person.run('wait', run).returncode}"])

Then have the new lines written down:

    ONRECORD_EXTEND_CONTRACT=1 pytest THAT_TEST
"""

import os
from pathlib import Path

CONTRACT = Path(__file__).with_name("contract.txt")


def holds(topic, names):
    """The topic's lines in contract.txt are exactly these names."""
    now = {f"{topic} {name}" for name in names}
    listed = set(CONTRACT.read_text().splitlines())
    if os.environ.get("ONRECORD_EXTEND_CONTRACT"):
        listed |= now
        CONTRACT.write_text("".join(f"{line}\n" for line in sorted(listed)))
    promised = {line for line in listed if line.startswith(f"{topic} ")}
    assert sorted(promised - now) == [], "released, and gone"
    assert sorted(now - promised) == [], "new: run this test with ONRECORD_EXTEND_CONTRACT=1"
