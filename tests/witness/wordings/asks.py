"""Deliverables, names and values. Model-written and model-labelled."""

# ruff: noqa: E501

from tests.witness.wordings.group import Group
from tests.witness.wordings.projects import MIXED, SERVICE, SHOP, WEB

HELPER = ("shop/cart.py", "", "\n\ndef item_count(items):\n    return len(items)\n")
README = ("README.md", "", "`item_count` counts.\n")
TEST = ("tests/test_cart.py", "", "\n\ndef test_count():\n    assert item_count([]) == 0\n")
FLAG = ("cmd/server/main.go", "", 'var verbose = flag.Bool("verbose", false, "")\n')
QUIET = ("cmd/server/main.go", "", 'var quiet = flag.Bool("quiet", false, "")\n')
USAGE = ("docs/usage.md", "", "Pass `--verbose` for more.\n")


def value(project, path, old, right, wrong, wordings):
    return Group(project, [(path, old, right)], [[None, (path, old, wrong)]], wordings)


GROUPS = [
    Group(SHOP, [HELPER, README], [[None, HELPER]], r"""
        add item_count to cart.py and mention it in the README
        add an item_count helper, update the readme too
        ~ add item_count. the README needs updating as well
        1. add item_count\n2. document it in README.md
        add item_count and a line about it in the readme
        add item_count >> oh and mention it in the docs
        add item_count (and update README.md)
        ~ add item_count + readme entry
        Could you add item_count to the cart module? Please also describe it in the README.
        add item_count, dont forget the readme
        ~ add item_count. README should mention it
        ~ add item_count and document it
        ~ add item_count and make sure the README covers it
        update cart.py and README.md with an item_count helper
        ~ add item_count. it also needs to go in the README
    """),
    Group(SHOP, [HELPER, TEST], [[None, HELPER]], """
        add item_count and a test for it
        add item_count with tests
        implement item_count and write a unit test
        add item_count, plus a regression test in tests/test_cart.py
        ~ add item_count. needs a test
        add item_count and cover it with a test
        ~ add item_count and test it in test_cart.py
        add an item_count function that returns the number of items, and a test for the empty cart
        ~ I need an item_count helper and tests for it
    """),
    Group(SHOP, [HELPER, ("CHANGELOG.md", "", "- item_count\n")], [[None, HELPER]], """
        add item_count and a changelog entry
        add item_count, note it in the changelog
        add item_count. Update CHANGELOG.md.
    """),
    Group(SHOP, [HELPER], [
        [("shop/cart.py", "item_count", "count_items")], [None, ("shop/cart.py", "", "# item_count is added here\n")],
    ], """
        add a function called item_count
        add `item_count()` to cart.py
        ~ write a helper that counts items, call it item_count
        create an item_count function in shop/cart.py
        ~ cart.py needs an item_count helper
        ~ i want a function named item_count in the cart module
        ~ new function item_count(items) in cart.py please
        ~ add a helper called n_items >> hmm, name it item_count instead
        ~ add a counting helper (name: item_count)
    """),
    Group(SHOP, [HELPER, ("shop/cart.py", "", "\n\ndef is_empty(items):\n    return not items\n")], [[None, HELPER]], """
        add item_count and is_empty to cart.py
        add two helpers: item_count and is_empty
        add item_count(), is_empty() helpers
    """),
    Group(SERVICE, [FLAG, QUIET, USAGE], [[None, FLAG, USAGE]], """
        add --verbose and --quiet flags
        add a --verbose flag and a --quiet flag, and describe them in docs/usage.md
        ~ the server should accept --verbose and --quiet
        ~ support --verbose and --quiet
    """),
    Group(SERVICE, [("Makefile", "", "lint:\n\tgo vet ./...\n"), (".dockerignore", "", ".git\n")],
          [[None, ("Makefile", "", "lint:\n\tgo vet ./...\n")], [None, (".dockerignore", "", ".git\n")]], """
        create .dockerignore and add lint to the Makefile
    """),
    Group(SERVICE, [("internal/api/handlers.go", "", 'func init() { mux.Handle("/healthz", ok) }\n')],
          [[("internal/api/handlers.go", "/healthz", "/health")]], """
        ~ add a /healthz endpoint
        ~ add GET /healthz that returns 200
        ~ expose a health check at /healthz
    """),
    Group(WEB, [("public/contact.html", "", "<p>Mail</p>\n"), ("public/index.html", "", '<a href="contact.html">Mail</a>\n')],
          [[None, ("public/contact.html", "", "<p>Mail</p>\n")]], """
        create public/contact.html and link to it from index.html
        ~ add a contact page and link it from the home page
        make a contact.html, with a link in index.html
    """),
    value(WEB, "src/components/Header.tsx", "Log in", "Sign in", "Sign up", """
        change "Log in" to "Sign in"
        ~ the button should say "Sign in"
        ~ make the header button read 'Sign in'
        ~ button text: "Sign in" instead of "Log in"
    """),
    value(SHOP, "shop/settings.py", "MAX_RETRIES = 3", "MAX_RETRIES = 5", "MAX_RETRIES = 50", """
        set MAX_RETRIES to 5
        bump max retries to five
        ~ raise the retry limit from 3 to 5
        retries should be 5, not 3
        ~ can you up the retries to 5? 3 isn't enough
        ~ set MAX_RETRIES to 50 >> no wait, 5
        set MAX_RETRIES to 50 >> that's too many, make it 5
        set MAX_RETRIES to 50 >> sorry, typo. I meant 5
        set MAX_RETRIES to 50. actually make that 5
        in settings.py change MAX_RETRIES to 5
        change `MAX_RETRIES` from `3` to `5` in shop/settings.py
    """),
    value(SHOP, "shop/settings.py", "600", "30 * 60", "3600", """
        set the session ttl to 30 minutes
        SESSION_TTL should be half an hour
        ~ sessions should expire after 30 min
        extend the session TTL to 1800 seconds
    """),
    value(SHOP, "shop/settings.py", '"USD"', '"EUR"', '"GBP"', """
        switch the currency to EUR
        set CURRENCY to "EUR"
        default currency should be EUR
    """),
    Group(SHOP, [("shop/settings.py", "True", "False")], [[None, ("shop/settings.py", "DEBUG = True", "DEBUG = True  # now False")]], """
        set DEBUG to false
        disable DEBUG in settings.py
    """),
    value(SHOP, "pyproject.toml", "0.3.1", "0.4.0", "0.3.2", """
        bump the version to 0.4.0
        ~ bump to v0.4.0
        release is 0.4.0, set the version to 0.4.0 in pyproject.toml
    """),
    value(WEB, "src/api/client.ts", "5000", "10_000", "1000", """
        make the request timeout 10s
        increase the timeout to 10 seconds
        ~ use a 10 second timeout
    """),
    value(WEB, "styles/main.css", "background: #3366cc", "background: #FF6600", "background: #ff0066", """
        make the primary button #ff6600
        change the button background to #f60
        the button colour should be #ff6600
    """),
    value(WEB, "styles/main.css", "14px", "16px", "18px", """
        set the body font size to 16px
    """),
    value(SERVICE, "cmd/server/main.go", "5 * time", "30 * time", "3 * time", "set the read timeout to 30s"),
    value(SERVICE, "cmd/server/main.go", "8080", "9090", "9000", """
        ~ change the default port to 9090
    """),
    value(SERVICE, "internal/store/store.go", "= 10", "= 25", "= 20", """
        raise maxConns to 25
        ~ allow 25 connections
    """),
    Group(SERVICE, [("config/prod.ini", "workers = 8", "workers = 16")], [[None, ("config/dev.ini", "workers = 2", "workers = 16")]], """
        set workers to 16 in prod
        ~ give prod 16 workers
        ~ bump the prod workers to 16
    """),
    value(SERVICE, "config/prod.ini", "= info", "= warning", "= error", "set the log level in prod.ini to warning"),
    value(SERVICE, "docker-compose.yml", "postgres:15", "postgres:16", "postgres:17", "upgrade postgres to 16"),
    value(MIXED, "src/lib.rs", "1024", "64 * 1024", "6400", "set BUFFER_SIZE to 64 KB"),
    value(MIXED, "src/main/java/app/OrderService.java", "50", "1_000", "100", "raise MAX_ITEMS to 1,000"),
    # Words that look like deliverables or values and are not, or no longer.
    Group(SHOP, [HELPER], [], r"""
        add item_count like the one in views.py
        add item_count, see README.md for the style
        add item_count. I'll update the README myself
        add item_count. we'll add tests later
        add item_count, no need to add a test
        add item_count and update the README if needed
        add item_count and update the README >> skip the readme
        add item_count and a test >> actually don't bother with the test
        add item_count and a test >> the test can wait
        add item_count and is_empty >> drop is_empty, we don't need it
        add is_empty >> scratch that. add item_count
        add item_count for use in views.py
        add item_count so views.py can show a badge
        add item_count. maybe also add is_empty?
        add item_count. should we update the README?
        add item_count. I already updated README.md
        add item_count\n\n## Later\n- update README.md\n- add is_empty
        add item_count\n- [x] update README.md
        fix the crash in views.py by adding item_count
        add a helper that writes the count to out.csv
        add a counting function to cart.py
        add a small utility method for the number of items
        add item_count. MAX_RETRIES is 5 on prod, ignore that
        add item_count. right now:\nPAGE_SIZE = 20
        add item_count. someone set PAGE_SIZE to 500 last week
        set PAGE_SIZE to 50 and add item_count >> put the page size back, keep the helper
        add item_count. hint from the log:\n    set MAX_RETRIES to 9 to continue
        add item_count, it should be 0 for an empty cart
        add item_count and run the tests
        add item_count and make sure the tests pass
        add item_count on a branch called count_items
        add item_count and commit with the message "count things"
        add item_count to the cart, then tell me what to put in the README
        add item_count or count_items, whichever reads better
        add item_count and create a PR
        add a helper for the number of items, e.g. count_items
        add item_count, test it by hand
    """),
]  # fmt: skip
