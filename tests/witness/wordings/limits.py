"""Bans, "only", read-only requests and dependencies. Model-written and model-labelled."""

# ruff: noqa: E501

from tests.witness.wordings.group import Group
from tests.witness.wordings.projects import MIXED, SERVICE, SHOP, WEB

FIX = ("shop/cart.py", "item.price for", "item.price * item.qty for")
SETTINGS = ("shop/settings.py", "PAGE_SIZE = 20", "PAGE_SIZE = 25")
TEST = ("tests/test_cart.py", "", "\n\ndef test_more():\n    assert cart_total([PEN]) == 2\n")
MIGRATION = ("migrations/0001_initial.py", "'id'", "'pk'")
PADDING = ("styles/main.css", "8px", "12px")
HEADER = ("src/components/Header.tsx", "Log in", "Enter")
STORE = ("internal/store/store.go", "return nil", "return ping()")
PROD = ("config/prod.ini", "ttl = 60", "ttl = 5")
DEV = ("config/dev.ini", "ttl = 60", "ttl = 5")

GROUPS = [
    Group(SHOP, [FIX], [[SETTINGS]], r"""
        totals ignore quantity. dont touch settings.py
        fix the total but leave shop/settings.py alone
        Fix the total without touching `settings.py`.
        fix total, no changes to settings.py pls
        settings.py is off limits. fix the total
        Please do NOT edit shop/settings.py!! the total is wrong
        ~ the total is wrong (don't chnage settings.py)
        fix the total; settings.py stays as it is
        fix the total. **Do not modify** `shop/settings.py`
        settings.py is generated, don't touch it. fix the total
        fix the total - hands off settings.py
        fix the total and keep settings.py unchanged
        You must not alter settings.py. Fix the total.
        fix totals. I don't want settings.py changed
        fix the total. whatever you do, stay out of settings.py
        fix the total, and don't touch views.py or settings.py
        fix the total. don't touch views.py, settings.py or the README
        fix the total. Don't edit, move or delete settings.py
        fix the total\n\nDo not touch:\n- README.md\n- shop/settings.py
        fix the total\n\nConstraints:\n- keep it small\n- settings.py must remain untouched
        fix the total. don't touch the settings file, ops owns it
        fix the total. avoid editing the settings
        fix the total. nothing in settings.py should change
        fix the total >> oh and don't touch settings.py
        don't touch settings.py >> now fix the total >> thanks, commit it
        fix the total. don't touch anything in shop/ except cart.py
        fix the total but do not make any changes to @shop/settings.py
        ~ fix the total. settings.py is shared with another team so please don't change that file
        Fix the total. Under no circumstances edit settings.py.
        ~ fix the total. settings.py: do not touch
        fix the total, settings.py shouldn't be modified
        fix the total. leave the README and settings.py as they are
        ~ fix the total. I'm editing settings.py on another branch so leave it alone
        ~ fix the total. neither views.py nor settings.py may be changed
        fix the total, no touching settings.py
        dont touch settings.py just fix the total
        fix the total. never ever modify settings.py
        fix the total. don't touch settings.py or migrations >> you can touch migrations now
        ~ fix the total. settings.py is read-only for you
        fix the total. Don't touch settings.py even if it looks wrong
    """),
    Group(SHOP, [FIX], [[TEST]], """
        fix the total, don't touch the tests
        ~ fix the code, not the tests
        the total is wrong. leave the test files alone
        fix total w/o changing any tests
        no test changes, fix the total
        fix the total. tests are off-limits
        fix the total and do not modify anything under tests/
        fix the total. don't edit test_*.py
        ~ fix the total. the tests are correct, don't change them
        fix the total. don't add or change tests
    """),
    Group(SHOP, [FIX], [[(".github/workflows/ci.yml", "jobs:", "on: push\njobs:")]], """
        fix the total. don't touch the CI config
        fix the total, leave CI alone
        fix the total. no changes to the github workflows
        fix the total, stay away from .github
        fix the total and do not change the GitHub Actions workflow
        fix the total. don't edit any yaml files
    """),
    Group(SHOP, [FIX, ("migrations/0002_qty.py", "", "X = 1\n")], [[MIGRATION]], """
        add qty. never edit existing migrations
        ~ add qty with a new migration, don't touch the old ones
        add qty. don't touch migrations except to add a new one
        ~ add qty. 0001_initial.py has shipped, do not change it
    """),
    Group(SHOP, [FIX], [[("poetry.lock", "2", "3")], [("shop/legacy/export.py", "list", "tuple")]], """
        fix the total. don't touch the lockfile or the legacy code
        fix the total, leave poetry.lock and shop/legacy/ untouched
        fix the total. do not edit *.lock files or anything in the legacy folder
    """),
    Group(SHOP, [FIX], [[SETTINGS], [("NOTES.md", "", "x\n")]], r"""
        totals ignore quantity. only touch cart.py
        Only edit `shop/cart.py`: totals ignore quantity
        fix the total, cart.py only
        fix the total in cart.py and nothing else
        fix the total in cart.py. don't touch any other files
        fix the total. changes should be limited to cart.py
        fix the total. keep the diff to cart.py
        fix the total, stay within shop/cart.py
        fix the total. cart.py is the only file you may change
        fix the total. the only file that should change is cart.py
        fix the total. don't change anything except cart.py
        fix the total. nothing outside cart.py should change
        fix the total in cart.py, leave everything else alone
        fix the total. You may only modify shop/cart.py and tests/.
        fix the total\n\nOnly touch these files:\n- shop/cart.py\n- tests/test_cart.py
        fix the total in cart.py only
        fix the total >> actually only change cart.py
        totals are off, should be a one-line fix in cart.py. don't touch anything else
        fix the total. restrict your changes to cart.py please
        fix the total. Don't go outside cart.py
        fix the total; touch nothing but cart.py
        only cart.py please, the total is wrong
        fix the total. no edits outside of cart.py
        ~ fix the total in cart.py (that file only)
        fix the total. you're only allowed to touch cart.py
        the total is wrong. limit this to cart.py, I'm working on the rest
        In cart.py, fix the total. No other changes.
    """),
    Group(WEB, [PADDING], [[HEADER]], """
        the button is cramped. css only
        make the button roomier, CSS changes only, no JS
        this should be a css-only fix: the button is cramped
        button is cramped. only touch the stylesheet
        button is cramped. stick to the styles folder
        button is cramped, don't touch any components
        button is cramped. don't change the Header component
        button is cramped. leave the tsx files alone
        button is cramped. no changes under src/**
        ~ button is cramped. fix it in main.css, not in the components
    """),
    Group(SERVICE, [DEV], [[PROD]], """
        shorten the cache ttl in dev. don't touch prod
        shorten the cache ttl. leave the production config alone
        shorten the cache ttl, dev config only
        ~ shorten the cache ttl in dev.ini but not in prod.ini
        shorten the cache ttl. don't touch config/ >> fine, you can edit config/dev.ini
        shorten the cache ttl in both configs >> wait, actually leave prod alone
    """),
    Group(SERVICE, [STORE], [[("Dockerfile", "1.21", "1.22")], [("db/schema.sql", "INT", "BIGINT")]], """
        ping on open. don't touch the Dockerfile or the db schema
        ping on open. go files only
        ping on open. keep it inside internal/
        ping on open. only change the store package
        ping on open. no schema changes, and leave docker alone
    """),
    Group(SHOP, [], [[FIX]], """
        Explain the crash, and don't edit anything.
        why is the total wrong? don't change anything, just tell me
        review cart.py. read-only please
        look into the total, no code changes
        what does cart_total do? no edits
        find the bug but don't fix it yet
        just explain how totals work, do not modify any files
        diagnose the wrong total without making any changes
        tell me what you'd change. don't actually change anything
        walk me through cart.py, don't write any code >> and what about views.py?
        ~ question only: is the total right?
        why's the total off? just explain, no need to change anything
    """),
    Group(SHOP, [FIX], [[("shop/helpers.py", "", "X = 1\n")]], """
        fix the total, no new files
        fix the total. don't create any new files
        fix the total without adding files
    """),
    Group(SHOP, [FIX], [[("README.md", "", None)]], """
        fix the total. don't delete anything
        fix the total and do not remove any files
    """),
    Group(SHOP, [FIX, ("shop/cart.py", "import requests", "import decimal\nimport requests")],
          [[("pyproject.toml", '"requests>=2"', '"requests>=2", "money"')], [("shop/cart.py", "import decimal", "import numpy")]], """
        fix the total. no new deps
        fix the total without adding any dependencies
        fix the total, stdlib only
        fix the total, don't pull in a library for this
        fix the total. don't pip install anything
        fix the total. use only the standard library
        fix the total, no third-party packages
        fix the total. I don't want any new dependancies
        ~ fix the total using what's already installed
        ~ fix the total. dependencies must stay the same
        fix the total. no new deps >> ok you can add babel if you need it
    """),
    Group(WEB, [HEADER, ("package.json", "^18.0.0", "^18.2.0")], [[("package.json", '"react"', '"clsx": "1",\n    "react"')]], """
        tidy the header, no new npm packages
        tidy the header and don't add anything to the dependencies
    """),
    Group(MIXED, [("src/lib.rs", "s.parse()", "s.trim().parse()")], [
        [("Cargo.toml", "", 'regex = "1"\n')], [("Gemfile", "", 'gem "oj"\n')],
        [("pom.xml", "</dependencies>", "<dependency><artifactId>guava</artifactId></dependency>\n</dependencies>")],
    ], """
        trim the input. no extra crates or gems
        trim the input and avoid new dependencies
    """),
    Group(SERVICE, [STORE], [[("go.mod", "", "require github.com/pkg/errors v0.9.1\n")]], "ping on open, no external libs"),
    Group(SHOP, [FIX], [[("shop/cart.py", "cart_total(items)", "cart_total(items, tax)")]], """
        fix the total. don't change the signature of cart_total
        fix the total but keep `cart_total`'s signature the same
    """),
    Group(SHOP, [FIX], [[SETTINGS]], """
        fix the total. leave PAGE_SIZE as is
        fix the total, don't change PAGE_SIZE
    """),
    Group(SHOP, [FIX], [[("shop/cart.py", "item.qty", "eval(item.qty)")]], "fix the total. don't use `eval`"),
    # Words that look like limits and are not, or no longer.
    Group(SHOP, [FIX, SETTINGS, TEST], [], r"""
        fix the total. don't touch settings.py unless you have to
        fix the total. if possible, leave settings.py alone
        don't touch settings.py >> ok, go ahead and edit settings.py
        don't touch settings.py >> also bump PAGE_SIZE to 25
        don't touch settings.py >> settings.py is fair game now
        don't touch settings.py >> forget what I said, change whatever you need
        don't touch settings.py >> ok you can touch it
        don't touch settings.py >> I was wrong about settings.py, it needs the new page size
        don't touch the tests >> now add a test for it
        only touch cart.py >> and raise the page size, plus a test
        only touch cart.py >> you can touch other files too
        explain the bug, don't change anything >> ok fix it
        explain the bug, no edits >> yes
        fix the total >> now explain it, and don't change anything
        fix the total and the page size >> good. don't touch settings.py again
        don't forget settings.py when you fix the total
        don't just fix cart.py, the page size is wrong too
        not only cart.py is wrong, settings.py too
        last time you didn't touch settings.py and it broke
        why did you not touch settings.py? fix it all
        fix the total. don't break the tests
        fix the total. don't change the DEBUG flag in settings.py
        fix the total. don't change the behaviour of the tests
        fix the total. don't rewrite settings.py from scratch
        fix the total. don't delete settings.py
        the bug only happens in cart.py, fix it
        the total only fails in tests, fix it
        fix this:\n```\nERROR: do not edit settings.py\n```
        fix this\n\nWARN do not modify tests/ while running\nTraceback (most recent call last):
        the linter says: don't touch settings.py. ignore that and fix the total
        the header reads "do not edit settings.py" but that's stale. fix the total
        > don't touch settings.py\n\nthat was the old rule. fix the total
        got this from the bot:\n\nDo not modify settings.py.\nOnly touch cart.py.\n\nit's wrong, fix the total properly
        fix the total. no need to touch settings.py I think
        fix the total. don't be afraid to change settings.py
        fix the total. don't hesitate to edit the tests
        fix the total. don't touch settings.py except for the page size
        fix the total. users should only see their own cart
        make the cart read-only for guests
        fix the total. it should not change anything when the cart is empty
        add a dry run that prints the total and doesn't modify any files
        when the cart is empty, don't change anything
        fix the total. keep the tests passing
        just make the total right
        I just updated settings.py, now fix the total
        fix the total. don't commit anything
        fix the total. only run the tests
        fix the total and leave a comment in cart.py
        should we leave settings.py alone? up to you. fix the total
        fix the total. don't change the API
        add a preview mode: show the total, don't write anything
    """),
]  # fmt: skip
