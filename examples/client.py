"""A client that relies on docs/spec.md and Python's standard library, and on nothing else.

    ONRECORD_PASSWORD=... python3 client.py http://HUB:8080 USER < record.json

It sends the record, waits for its response and for the verdicts on its check-in, and prints them as JSON.
"""

import hashlib
import io
import json
import os
import re
import sys
import time
import urllib.request
import zlib

P = 2**255 - 19  # Ed25519, which the standard library lacks
D = -121665 * pow(121666, -1, P) % P
BASE = bytes.fromhex("58" + "66" * 31)


def point(packed):
    odd, y = divmod(int.from_bytes(packed, "little"), 2**255)
    square = (y * y - 1) * pow(D * y * y + 1, -1, P) % P
    x = pow(square, (P + 3) // 8, P)
    x = x if x * x % P == square else x * pow(2, (P - 1) // 4, P) % P
    return (x if x % 2 == odd else P - x, y) if x * x % P == square else None


def add(a, b):
    k = D * a[0] * b[0] * a[1] * b[1]
    x = (a[0] * b[1] + b[0] * a[1]) * pow(1 + k, -1, P)
    y = (a[1] * b[1] + a[0] * b[0]) * pow(1 - k, -1, P)
    return x % P, y % P


def times(number, a):
    total = (0, 1)
    while number:
        total, a, number = add(total, a) if number % 2 else total, add(a, a), number // 2
    return total


def signed(key, signature, message):
    digest = int.from_bytes(hashlib.sha512(signature[:32] + key + message).digest(), "little")
    nonce, proof = point(signature[:32]), int.from_bytes(signature[32:], "little")
    in_range = proof < 2**252 + 27742317777372353535851937790883648493
    return (
        bool(nonce)
        and in_range
        and times(proof, point(BASE)) == add(nonce, times(digest, point(key)))
    )


def sha1(text):
    return hashlib.sha1(text.encode()).hexdigest()


def sha3(data):
    return hashlib.sha3_256(data).hexdigest()


class Hub:
    def __init__(self, url, user, password):
        self.url, self.user, self.artifacts, self.row = url.rstrip("/") + "/xfer", user, {}, 1
        self.code = next(
            words[2]
            for words, _ in self.exchange(b"clone 3 999999999\n", False)
            if words[0] == "push"
        )
        self.secret = sha1(f"{self.code}/{user}/{password}")

    def exchange(self, lines, login=True):
        body = f"pragma client-version 22100\n# {os.urandom(8).hex()}\n".encode() + lines
        if login:
            body = (
                f"login {self.user} {sha3(body)} {sha1(sha3(body) + self.secret)}\n".encode() + body
            )
        request = urllib.request.Request(
            self.url, body, {"Content-Type": "application/x-fossil-uncompressed"}
        )
        with urllib.request.urlopen(request, timeout=60) as response:
            reply, cards = io.BytesIO(response.read()), []
        for words in filter(None, (line.decode().split() for line in reply)):
            if words[0] == "error" and login:
                sys.exit("The hub said: " + " ".join(words[1:]).replace("\\s", " "))
            cards.append(
                (words, reply.read(int(words[-1])) if words[0] in ("file", "cfile") else b"")
            )
        return cards

    def send(self, message):
        text = ("From a client\n" + json.dumps(message)).encode()
        now = time.strftime("%Y-%m-%dT%H:%M:%S.000", time.gmtime())
        title = f"Record\\s{os.urandom(4).hex()}"  # the same bytes twice would be one record
        body = (
            f"D {now}\nH {title}\nN text/plain\nU {self.user}\nW {len(text)}\n".encode()
            + text
            + b"\n"
        )
        body += f"Z {hashlib.md5(body).hexdigest()}\n".encode()
        self.exchange(f"push 0 {self.code}\nfile {sha3(body)} {len(body)}\n".encode() + body)
        return sha3(body)

    def fetch(self, row):
        while row:
            for words, data in self.exchange(b"clone 3 %d\n" % row):
                if words[0] == "cfile" and len(words) == 4 and data[4:]:
                    self.artifacts[words[1]] = zlib.decompress(data[4:])
                row = int(words[1]) if words[0] == "clone_seqno" else row

    def content(self, name):
        if name not in self.artifacts:  # it came as a delta, or not at all
            cards = self.exchange(f"pull 0 {self.code}\ngimme {name}\n".encode())
            self.artifacts[name] = next(
                (data for words, data in cards if words[:2] == ["file", name]), b""
            )
        return self.artifacts[name]

    def head(self):
        """The newest seal that the hub signed. Anybody can push bytes that look like one."""
        shape = rb'(onrecord seal\n)key ([0-9a-f]{64})\nsignature ([0-9a-f]{128})\n(.*"first":(\d{1,18}),.*\n)'
        seals = filter(None, (re.fullmatch(shape, data) for data in self.artifacts.values()))
        for seal in sorted(seals, key=lambda seal: -int(seal[5])):
            key, signature = bytes.fromhex(seal[2].decode()), bytes.fromhex(seal[3].decode())
            if sha3(key).startswith(self.code) and signed(key, signature, seal[1] + seal[4]):
                return json.loads(seal[4])
        sys.exit("That is not an onrecord hub.")

    def read(self):
        """(hash, sender, role, bytes) of every sealed item, in order."""
        self.fetch(self.row)
        seals = [self.head()]
        while seals[-1]["previous"]:
            seals.append(json.loads(self.content(seals[-1]["previous"]).split(b"\n")[3]))
        self.row = seals[0]["row"]
        entries = (entry for seal in reversed(seals) for entry in seal["entries"])
        return [
            (name, sender, role, self.content(name))
            for name, sender, role, is_item in entries
            if is_item
        ]


def message_in(artifact):
    """The JSON in a post that is not an edit."""
    if post := re.match(rb"(?:[DGHINU] .*\n)+W (\d+)\n", artifact):
        text = artifact[post.end() : post.end() + int(post[1])].decode(errors="replace")
        try:
            return json.loads(text[re.search(r"(?m)^[ \t]*\{", text).start() : text.rfind("}") + 1])
        except (AttributeError, ValueError, RecursionError):
            pass
    return {}


def ending(items, run):
    started = None
    for _, sender, role, artifact in items:
        said = message_in(artifact)
        if (said.get("type"), said.get("run")) != ("response", run):
            continue
        claim, outcome = (sender, said.get("claim")), said.get("outcome")
        if role == "node" and outcome == "started":
            started = started or claim
        elif role == "node" and (
            started == claim if started else outcome in ("refused", "stopped")
        ):
            return said
        if role == "admin" and started and outcome == "lost":
            return said
    return None


def verdicts(items, checkin):
    """None while a node's record that judges the check-in has not ended."""
    judging = [
        name
        for name, _, role, data in items
        if role == "node" and message_in(data).get("judges") == checkin
    ]
    if not all(ending(items, name) for name in judging):
        return None
    tags = (
        (sender, data) for _, sender, _, data in items if re.fullmatch(rb"(?:[DTUZ] .*\n)+", data)
    )
    return [
        {"name": name, "value": value, "sender": sender}
        for sender, data in tags
        for name, value in re.findall(
            rf"(?m)^T [+*](ci|audited) {checkin} (\S+)$", data.decode(errors="replace")
        )
    ]


def wait(look):
    while (found := look()) is None:
        time.sleep(0.5)
    return found


if __name__ == "__main__":
    hub = Hub(sys.argv[1], sys.argv[2], os.environ["ONRECORD_PASSWORD"])
    run = hub.send({"onrecord": 1, "type": "record", **json.load(sys.stdin)})
    response = wait(lambda: ending(hub.read(), run))
    found = (
        wait(lambda: verdicts(hub.read(), response["checkin"])) if response.get("checkin") else []
    )
    print(json.dumps({"id": run, "response": response, "verdicts": found}, indent=1))
