"""The words and patterns by which stale references are told from honest ones."""
# ruff: noqa: SIM905

import re

DOC_SUFFIXES = frozenset("md markdown mdx mdc rst txt adoc org tex html htm".split())
TEMPLATE_PATH = re.compile(
    r"\.(j2|jinja2?|tmpl|tpl|template|hbs|handlebars|mustache|erb|ejs|njk|liquid|twig|mako|prompt)(\.\w+)?$"
    r"|(^|[/_.-])(template|prompt)s?(/|\.(md|txt|html|ya?ml)$)",
    re.I,
)
EXAMPLE_PATH = re.compile(r"(^|[/_.-])(example|sample|demo)s?([/_.-]|$)", re.I)

# What tells of the past, or is not the project's own writing.
HISTORY_PATH = re.compile(
    r"(^|/)((\d{4}-)?(change_?logs?|changes|history|news|releases?|release[-_]?notes|whats[-_]?new|migrating|migration|upgrading"
    r"|upgrade|deprecations|journal|authors|contributors|thanks)([-_.][\w.-]{0,30})?\.(md|mdx|rst|txt|adoc)|changelog|changes|history|news)$"
    r"|(^|/)(archived?|archives|attic|adrs?|decisions|migrations|migrate|changelogs?(\.d)?|\.changeset|newsfragments"
    r"|release[-_]?notes|whats[-_]?new|versioned_docs|_posts|blog|_?vendor(ed)?|third[-_]party|node_modules|dist"
    r"|_static|_build|htmlcov|lcov-report|testdata|gold|golden|__snapshots__|cassettes|alembic/versions|docs?/(releases|changes|news))/"
    r"|\.(lock|sum|patch|diff|map|snap|log|svg|po|pot|jsonl|min\.js|min\.css)$|-lock\.(json|yaml)$",
    re.I,
)
HISTORY_HEADING = re.compile(
    r"\b(change ?log|changes|history|release notes|what'?s new|migrat\w+|upgrad\w+|deprecat\w+|removed|unreleased)\b"
    r"|^\W{0,3}(v|version )?\d+\.\d+\.\d+|^\W{0,3}(v|version )\d+\.\d+",
    re.I,
)
HISTORY_LINE = re.compile(
    r"\b(formerly|previously|used to be|no longer|deprecated|renamed|superseded|obsolete|versionchanged|old name"
    r"|is removed|(was|were|been|now) (called|named|known|removed|deleted|dropped|replaced|moved)"
    r"|(was|were|been) (extracted|integrated|merged|split)"
    r"|(removed|dropped) in"
    r"|(older|earlier|previous) (versions?|releases?)|(before|until|prior to) (v|version )?\d+\.\d)",
    re.I,
)

# A module that offers names which it never spells out.
GATHERS_NAMES = re.compile(
    r"\bexports\[|\((module\.)?exports,|exports = (require|Object\.assign)\(|\.\.\.require\(|\bglobals\(\)|sys\.modules"
)

# Names that languages and common libraries define too, so that one project's removal says nothing of a use.
STOCK_NAMES = frozenset(
    """
    add all any append apply bind call cancel catch clear clone close compile concat connect contains copy count
    create decode delete dir discard done dump dumps each emit encode end endswith entries equals error escape eval
    exec execute exists exit extend fetch filter find first flush format get group has hash id index init input insert
    items iter join keys kill last len length list load loads lock log lower main map match max min name new next open
    parse pop post print push put range read readline recv reduce remove render replace reset resolve reverse run
    search seek send set setup size slice sort split start startswith stop string strip sum teardown test then type
    unlock update upper value values wait warn write zip tostring to_string to_s to_str as_str as_ref is_empty isempty
    hashcode compareto valueof foreach indexof tojson to_json read_text write_text read_bytes write_bytes is_dir
    is_file setupclass teardownclass setup_method componentdidmount servehttp marshaljson unmarshaljson
    """.split()
)
# Bases that give a class no names worth mistaking for its own.
PLAIN_BASES = frozenset(
    """
    object ABC ABCMeta Protocol Generic NamedTuple TypedDict Struct BaseModel Enum StrEnum IntEnum Flag IntFlag
    Exception str int enum typing abc msgspec pydantic metaclass frozen kw_only total True False T
    """.split()
)
# Files that any project may have, so that a bare mention need not mean this project's.
STOCK_FILES = re.compile(
    r"(readme|license|makefile|dockerfile|setup|pyproject|requirements|package|tsconfig|tox|pytest|mypy|manifest|cargo"
    r"|__init__|__main__|conftest|index|main|mod|lib|app|conf|config|settings|test|tests|agents|claude)(\.\w+)?$|\.",
    re.I,
)
# A command of another program, whose flags are its own.
OTHER_COMMAND = re.compile(
    r"(?<![\w./-])(git|gh|pip3?|pipx|curl|wget|rm|cp|mv|ls|tar|grep|rsync|ssh|kubectl|helm|brew|apt|apt-get|pytest|ruff"
    r"|(docker|podman) (?!run|exec|compose run)\w+"
    r"|(npm|pnpm|yarn|uv|cargo|go) (i|install|add|ci|sync|build|test|publish)) "
)
STOCK_VARIABLES = re.compile(
    r"(LC|XDG|GIT|GITHUB|AWS|NODE|NPM|PIP|SSL|SSH|LD|HTTPS?|NO|ALL|FORCE|VIRTUAL|PYTEST|TERM|JAVA|CARGO|RUST)_|PYTHON"
)
COMMON_WORDS = frozenset(
    """
    about above add after again all allow also always and another any are argument available back based because been
    before being below between both but call called can cannot case change check class code command could create
    current data default does done each either else error even every example false fast few file find first following
    for from function get give given good has have here how however http https info instead into issue its just last
    later less let like line list make many may method might more most much must name need never new next none not
    note now number object off old once one only option other our out over own parameter pass path please provide read
    result return run same see set shall should show simple since some start still string such support take test text
    than that the their them then there these they thing this those three through time too true two type under until
    usage use used user using value version very via want warning was way well were what when where whether which
    while who why will with within without work would write yes yet you your
    """.split()
)
