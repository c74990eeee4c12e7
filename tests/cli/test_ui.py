import json
import signal
from urllib.parse import urlsplit

import pytest

from tests.web.helpers import Client


@pytest.mark.system
def test_it_prints_its_address_names_a_busy_port_and_ends_cleanly(person):
    with person.start("ui", "--json") as process:
        try:
            site = Client(json.loads(process.stdout.readline())["url"])
            assert urlsplit(site.url).hostname == "127.0.0.1"
            assert site.get("/").status == 200
            assert (
                f"Port {site.port} cannot be used"
                in person.run("ui", "--port", site.port, status=2).stderr
            )
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
