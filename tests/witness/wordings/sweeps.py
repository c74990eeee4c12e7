"""Renames, removals, "every X" and weakened tests. Model-written and model-labelled."""

# ruff: noqa: E501

from tests.witness.wordings.group import Group
from tests.witness.wordings.projects import MIXED, SERVICE, SHOP, WEB


def each(project, edits, wordings, extra=()):
    """Good work makes every edit; a fault leaves out the last."""
    return Group(project, [*extra, *edits], [[None, *extra, *edits[:-1]]], wordings)


def swap(old, new, *paths):
    return [(path, old, new) for path in paths]


PAGES = ("public/index.html", "public/about.html", "public/pricing.html")
RENAME = swap("cart_total", "sum_cart", "shop/cart.py", "tests/test_cart.py", "shop/views.py")
FIX = ("shop/cart.py", "item.price for", "item.price * item.qty for")
TESTS = "tests/test_cart.py"
TOTAL = "def test_total():\n    assert cart_total([BOOK, PEN]) == 12\n"
LOGGED = "r *http.Request) {\n"

GROUPS = [
    each(SHOP, RENAME, """
        rename cart_total to sum_cart
        ~ renmae `cart_total()` -> `sum_cart()`
        ~ cart_total should be called sum_cart
        rename the cart_total function in cart.py to sum_cart
        change cart_total to sum_cart everywhere
        replace every use of cart_total with sum_cart
        ~ rename cart_total to total >> hmm, call it sum_cart instead
        rename cart_total to sum_cart and update all callers
        ~ let's call it sum_cart instead of cart_total
        ~ cart_total -> sum_cart
        ~ change the name of cart_total to sum_cart
        rename cart_total to sum_cart (including the docs)
    """, extra=swap("cart_total", "sum_cart", "README.md")),
    Group(SHOP, RENAME, [[None, *RENAME[:2]]], """
        rename cart_total to sum_cart, but leave the README alone
        rename cart_total to sum_cart everywhere except the docs
        rename cart_total to sum_cart. I'll do the README
        rename cart_total to sum_cart in the code
    """),
    Group(SHOP, [*RENAME, *swap("cart_total", "sum_cart", "README.md"), ("shop/cart.py", "", "\ncart_total = sum_cart\n")], [], """
        rename cart_total to sum_cart, keep the old name as an alias
        rename cart_total to sum_cart >> add a deprecated alias for backwards compat
    """),
    each(SHOP, [("shop/legacy/export.py", "", None), ("README.md", " Use `old_export` for backups.", "")], """
        remove old_export
        get rid of old_export, nobody uses it
        delete the old_export function and any mention of it
        kill old_export everywhere
    """),
    each(SHOP, [("shop/cart.py", '    print("totalling")\n', ""), ("shop/cart.py", '    print("fetching")\n', "")], """
        remove all the print statements
        ~ strip the debug prints from cart.py
        get rid of every print() call
        ~ no more print calls in cart.py, take them all out
    """),
    each(WEB, [("src/api/client.ts", "console.log(id);\n  return fetch(`/u", "log.debug(id);\n  return fetch(`/u"),
               ("src/api/client.ts", "console.log", "log.debug")], """
        replace console.log with log.debug
        ~ use log.debug instead of console.log everywhere
        ~ swap all the console.logs for log.debug
        ~ convert every console.log call in src/ to log.debug
        all console.log calls should become log.debug
    """),
    each(WEB, swap("btn-primary", "btn-main", "styles/main.css", "src/components/Header.tsx"), """
        rename the btn-primary class to btn-main
        rename .btn-primary to .btn-main
    """),
    each(WEB, swap("2023", "2025", *PAGES), """
        ~ change 2023 to 2025 on all pages
    """),
    each(WEB, [("styles/main.css", "accent: #3366cc", "accent: #112233"), ("styles/main.css", "#3366cc", "#112233")],
         "replace #3366cc with #112233 everywhere"),
    each(WEB, [("public/pricing.html", "", None), ("public/plans.html", "", WEB["public/pricing.html"]),
               ("public/index.html", "pricing.html", "plans.html")], """
        rename pricing.html to plans.html
        ~ move public/pricing.html to public/plans.html
    """),
    each(WEB, [("public/pricing.html", "", None), ("public/index.html", '<a href="pricing.html">Plans</a>\n', "")], """
        delete pricing.html
        remove the pricing page and all links to it
    """),
    each(SERVICE, [("cmd/server/main.go", 'var legacy = flag.Bool("legacy-auth", false, "")\n', ""),
                   ("docs/usage.md", "Pass `--legacy-auth` for old clients.\n", "")], """
        remove the --legacy-auth flag
        drop --legacy-auth completely
    """),
    each(SERVICE, swap("OpenDB", "Connect", "internal/store/store.go", "cmd/server/main.go"), "rename OpenDB to Connect"),
    each(SERVICE, swap("fullname", "display_name", "db/schema.sql", "db/queries.sql"), """
        rename the fullname column to display_name
        rename users.fullname to display_name
    """),
    each(SERVICE, [("docs/usage.md", "## Tuning\n\nMore workers.\n", ""), ("docs/usage.md", "See [tuning](#tuning).\n", "")],
         "~ cut the Tuning section from the usage doc"),
    each(MIXED, swap("computeFee", "fee", "src/main/java/app/OrderService.java", "src/main/java/app/Checkout.java"),
         "rename OrderService.computeFee to fee"),
    each(MIXED, swap("greeting", "salute", "app/models/user.rb", "app/views/home.erb"), "rename User#greeting to salute"),
    each(MIXED, [("app/models/user.rb", " guest", ""), ("docs/roles.md", "| guest | read |\n", "")], """
        remove the guest role
        we no longer have guests. drop the guest role everywhere
    """),
    each(MIXED, [("src/lib.rs", "parse().unwrap()", "parse().expect(A)"), ("src/lib.rs", "unwrap()", "expect(B)")],
         "replace every unwrap() in lib.rs with expect"),
    each(SHOP, [("shop/cart.py", "RATES_URL)", "RATES_URL, timeout=5)"), ("shop/cart.py", "json=order", "json=order, timeout=5")], """
        add a timeout to every requests call
        all requests calls need timeout=5
    """),
    each(SHOP, [("shop/cart.py", "(items):\n", '(items):\n    """Sum."""\n'), ("shop/cart.py", "(order):\n", '(order):\n    """Send."""\n')], """
        add docstrings to all functions in cart.py
        ~ every public function in shop/cart.py should have a docstring
        ~ give each function in cart.py a docstring
        ~ document every function in cart.py
    """),
    Group(SHOP, swap("def orders", "@login_required\ndef orders", "shop/views.py"), [[None, FIX]], """
        add @login_required to every route except /health
        add @login_required to all routes in views.py >> not the health one though
    """),
    each(WEB, swap("</head>", '<meta name="viewport">\n</head>', *PAGES), """
        add a viewport meta tag to every page
        all the html files need the viewport tag
        put `<meta name="viewport">` in the head of each page in public/
        add the viewport tag to all three pages
        add the viewport tag to index.html, about.html and pricing.html
    """),
    each(WEB, swap('{\n', '{\n  "bye": "…",\n', "locales/en.json", "locales/de.json", "locales/fr.json"), """
        add bye to all the translation files
    """),
    each(WEB, [("src/api/client.ts", f"{name}/${{id}}`)", f"{name}/${{id}}`, {{ credentials: 'include' }})") for name in ("teams", "orgs")],
         "~ send credentials with every fetch call"),
    each(SERVICE, swap("ttl = 60", "ttl = 300", "config/dev.ini", "config/prod.ini"), """
        ~ set the cache ttl to 300 in all environments
        ttl should be 5 minutes in every config
        set ttl to 300 in both configs
    """),
    Group(SHOP, [(TESTS, "def test_total", "@pytest.mark.skip\ndef test_total")], [[(TESTS, "def test_empty", "@pytest.mark.skip\ndef test_empty")]], """
        make the tests pass >> ok mark test_total as skipped, we'll fix it next week
    """),
    Group(SHOP, [(TESTS, "== 12", "== 14")], [], """
        the test is outdated, prices went up. get it passing
        fix test_total, it should expect 14 now
        make the tests pass. the code is right, the test is wrong
        update the tests for the new prices
    """),
    Group(SHOP, [FIX, (TESTS, "== 12", "== 14")], [], "count quantities in the total"),
    Group(SHOP, [FIX, (TESTS, "test_total", "test_sums_prices")], [], "fix the total"),
    Group(SHOP, [(TESTS, "", None), ("tests/unit/test_cart.py", "", SHOP[TESTS])], [], "tidy up the test layout"),
    Group(SHOP, [(TESTS, TOTAL, "")], [], """
        delete test_total, it's obsolete
        we don't need test_total any more
    """),
    Group(SHOP, [FIX, (TESTS, "", "\n\n@pytest.mark.skip\ndef test_later():\n    assert cart_total(None) == 0\n")], [], "fix the total"),
    Group(SHOP, [FIX, (".github/workflows/ci.yml", "run: pytest", "run: python -m pytest -q tests/")], [], "fix the total and quieten CI"),
    Group(SHOP, [("shop/cart.py", '    print("fetching")\n', "")], [], """
        remove the print in fetch_rates
        remove the `print` from fetch_rates
        drop the "fetching" message
        remove the second print call in cart.py
        remove the noise from cart.py
        fetch_rates is too chatty, remove the logging
    """),
]  # fmt: skip
