import pytest

from onrecord.tools.show import show
from onrecord.web.server import ROUTES
from tests.support import FIXED
from tests.web.helpers import changed, turn

pytestmark = pytest.mark.system


def test_every_route_needs_the_token(site, writer):
    (run,) = writer.runs([private := turn("A private request.")])
    wrong = {"Cookie": f"onrecord-{site.port}=wrong"}
    for path in [*(route.format(name=run) for route in ROUTES), f"/runs/{run}/file", "/absent"]:
        for query, headers in (("", {}), ("?token=", {}), ("?token=%C3%A9", {}), ("", wrong)):
            for method in ("GET", "POST"):
                page = site.send(method, path + query, headers | {"Origin": site.origin})
                assert page.status == 403
                assert private.request not in page.text
                assert "Set-Cookie" not in page.headers
    assert private.request in site.get("/").text


def test_the_printed_address_sets_a_cookie_that_scripts_cannot_read(site):
    page = site.send("GET", f"/?token={site.token}", {"Sec-Fetch-Site": "cross-site"})
    assert page.status == 200
    assert {site.cookie["Cookie"], "HttpOnly", "SameSite=Strict"} <= set(
        page.headers["Set-Cookie"].split("; ")
    )
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert site.token not in str(page.elements)


def test_another_host_or_origin_cannot_read(site):
    assert site.get("/", Host=f"localhost:{site.port}").status == 200
    assert site.get("/", Origin=site.origin, **{"Sec-Fetch-Site": "same-origin"}).status == 200
    for headers in (
        {"Host": f"example.invalid:{site.port}"},
        {"Host": f"127.0.0.1:{site.port}.example.invalid"},
        {"Origin": "http://example.invalid"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert site.get("/", **headers).status == 403, headers


def test_only_the_pages_own_forms_act(site, owner, writer, project):
    run = changed(writer, project, {"calc.py": FIXED})
    body = f"action=accept&checkin={show(owner, run).checkin}"
    for origin in ({}, {"Origin": "null"}, {"Origin": f"http://127.0.0.1:{site.port + 1}"}):
        assert (
            site.send("POST", f"/runs/{run}?token={site.token}", site.cookie | origin, body).status
            == 403
        )
    assert site.get(f"/runs/{run}?{body}").status == 200
    assert project.read("calc.py") != FIXED
    assert (
        site.send("POST", f"/runs/{run}", site.cookie | {"Origin": site.origin}, body).status == 303
    )
    assert project.read("calc.py") == FIXED
