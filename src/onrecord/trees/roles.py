"""What a file is for, judged by its path: the "tests", "CI config" and "lockfile" that people speak of."""

from collections.abc import Callable

from onrecord.patterns import words

CODE = words(
    "py pyi js jsx mjs cjs ts tsx go rs java kt kts scala rb php c h cc cpp hpp cs swift m sh bash zsh lua ex exs dart"
    " vue svelte sql pl r hs clj erl zig tf mts cts bats"
)
PROSE = words("md mdx markdown rst adoc txt")
STYLES = words("css scss sass less styl")
MARKUP = words("html htm erb jinja j2 hbs ejs twig njk haml")
SETTINGS = words("yml yaml toml ini cfg conf env properties")
EXTENSIONS = (
    CODE
    | PROSE
    | STYLES
    | MARKUP
    | SETTINGS
    | words("json jsonl xml csv tsv lock mod sum proto graphql svg png")
)
EXTENSIONS |= words(
    "gradle example sample snap po mk bat ps1 service tmpl tfvars prisma gemspec rake ipynb"
)
BARE_NAMES = words(
    "makefile dockerfile readme changelog license gemfile rakefile procfile jenkinsfile justfile pipfile"
)

_TEST_FOLDERS = words(
    "test tests spec specs __tests__ e2e testdata cypress __snapshots__ __mocks__ __fixtures__"
)
_TEST_NAMES = words("test tests conftest")
_TEST_ENDINGS = (
    "_test",
    ".test",
    "-test",
    "_tests",
    "_spec",
    ".spec",
    "-spec",
    "Test",
    "Tests",
    ".cy",
)
_LOCKS = words("package-lock.json pnpm-lock.yaml go.sum npm-shrinkwrap.json bun.lockb")
_MANIFESTS = words(
    "package.json pyproject.toml setup.py setup.cfg pipfile cargo.toml go.mod gemfile pom.xml build.gradle"
    " build.gradle.kts composer.json environment.yml pubspec.yaml mix.exs"
)
_CI: tuple[str, ...] = (
    ".github/workflows/",
    ".github/actions/",
    ".circleci/",
    ".buildkite/",
    ".gitlab-ci",
    ".travis.yml",
    "ci/",
)
_CI += ("jenkinsfile", "azure-pipelines", "bitbucket-pipelines", ".drone.yml", ".woodpecker")
_RULE_FILES = words(
    "claude.md claude.local.md agents.md agents.override.md gemini.md onrecord.toml .cursorrules .windsurfrules"
    " .clinerules copilot-instructions.md .mcp.json"
)
_RULE_FOLDERS = words(".claude .codex .cursor .agents .gemini")


def name_of(path: str) -> str:
    return path.rpartition("/")[2].lower()


def extension(path: str) -> str:
    name = name_of(path)
    return name.rpartition(".")[2] if "." in name else ""


def folders(path: str) -> list[str]:
    return path.lower().split("/")[:-1]


def is_test(path: str) -> bool:
    """Code named as a test, or a file in a folder of tests other than a README or a written specification."""
    homes = _TEST_FOLDERS.intersection(folders(path))
    if homes and extension(path) in ("md", "rst"):
        return not (name_of(path).startswith("readme") or homes <= {"spec", "specs"})
    if homes:
        return True
    stem = path.rpartition("/")[2].rpartition(".")[0]
    named = stem.lower().startswith("test_") or stem.endswith(_TEST_ENDINGS) or stem in _TEST_NAMES
    return named and extension(path) in CODE


def is_doc(path: str) -> bool:
    if extension(path) == "txt":
        return name_of(path).startswith(("readme", "changes", "notes")) or "docs" in folders(path)
    return extension(path) in PROSE or name_of(path) in ("readme", "changelog")


def is_history(path: str) -> bool:
    """A record of the past, where an old name rightly stays."""
    return (
        is_changelog(path)
        or is_migration(path)
        or bool({"adr", "archive", "decisions"} & set(folders(path)))
    )


def is_changelog(path: str) -> bool:
    named = name_of(path).startswith(("changelog", "changes.", "history.", "news.", "release"))
    return (named and extension(path) not in CODE | SETTINGS) or bool(
        {".changeset", "changelog.d"} & set(folders(path))
    )


def is_migration(path: str) -> bool:
    return not {"migrations", "migration", "migrate", "alembic"}.isdisjoint(folders(path))


def is_lock(path: str) -> bool:
    return name_of(path) in _LOCKS or extension(path) == "lock"


def is_manifest(path: str) -> bool:
    name = name_of(path)
    listed = extension(path) in ("txt", "in") and "requirements" in path.lower()
    return name in _MANIFESTS or listed or extension(path) in ("gemspec", "csproj")


def is_ci(path: str) -> bool:
    return path.lower().startswith(_CI)


def is_source(path: str) -> bool:
    return extension(path) in CODE and not is_test(path)


def is_config(path: str) -> bool:
    typed = extension(path) in SETTINGS or name_of(path).startswith(".env") or is_named_config(path)
    return typed and not (is_ci(path) or is_manifest(path) or is_lock(path) or is_test(path))


def is_named_config(path: str) -> bool:
    lowered = f"/{path.lower()}"
    named = "config" in lowered or "/settings." in lowered or "/conf/" in lowered
    return named and not (is_test(path) or is_doc(path) or is_ci(path))


def is_agent_rules(path: str) -> bool:
    return name_of(path) in _RULE_FILES or not _RULE_FOLDERS.isdisjoint(folders(path))


def is_foreign(path: str) -> bool:
    """Made by a tool or by another project, so that "everywhere" does not reach it."""
    made = words("vendor vendored node_modules third_party dist generated")
    return not made.isdisjoint(folders(path)) or is_lock(path) or ".min." in path


Test = Callable[[str], bool]


def _typed(listed: str | frozenset[str]) -> Test:
    kinds = words(listed) if isinstance(listed, str) else listed
    return lambda path: extension(path) in kinds


def _named(*starts: str) -> Test:
    return lambda path: name_of(path).startswith(starts)


def _under(listed: str) -> Test:
    names = words(listed)
    return lambda path: not names.isdisjoint(folders(path))


def _not_test_or_doc(path: str) -> bool:
    return not is_test(path) and not is_doc(path)


# Words for a role -> the tests for it, surest first. A ban uses the first that finds a file; "only" allows them all.
_ROLES: dict[str, tuple[Test, ...]] = {
    "test testsuite": (is_test,),
    "doc documentation": (
        lambda path: is_doc(path) and bool({"docs", "doc"} & set(folders(path))),
        is_doc,
        _under("docs doc"),
    ),
    "ci workflow pipeline": (is_ci,),
    "lockfile lock": (is_lock,),
    "manifest": (is_manifest, _typed("yml yaml")),
    "migration": (is_migration,),
    "config configuration setting conf": (
        is_named_config,
        is_config,
        _typed(SETTINGS | {"json", "xml"}),
    ),
    "source implementation": (is_source, _not_test_or_doc),
    "css style stylesheet styling": (_typed(STYLES),),
    "html template markup": (_typed(MARKUP), _under("templates")),
    "header": (_typed("h hpp"),),
    "script": (_under("scripts"), _typed("sh bash zsh ps1"), _under("bin")),
    "shell bash": (_typed("sh bash zsh"),),
    "readme": (_named("readme"),),
    "changelog": (is_changelog,),
    "license licence": (_named("license", "licence", "copying"),),
    "dockerfile": (lambda path: "dockerfile" in name_of(path),),
    "docker": (lambda path: "docker" in path.lower() or name_of(path).startswith("compose."),),
    "snapshot": (_typed("snap"), _under("__snapshots__ snapshots")),
    "fixture": (_under("fixtures testdata __fixtures__"), _named("fixtures.", "conftest.")),
    "infra infrastructure deployment": (
        _under("infra k8s kubernetes helm terraform deploy deployment ansible"),
    ),
    "vendor vendored third-party": (_under("vendor vendored third_party"),),
    "generated": (
        lambda path: (
            "generated" in path.lower() or ".gen." in path or ".pb." in path or "_pb2" in path
        ),
    ),
    "spec": (
        lambda path: "spec" in path.lower() and is_test(path),
        lambda path: "spec" in path.lower(),
    ),
    "page": (
        _typed("html htm"),
        _under("pages"),
        lambda path: is_doc(path) and bool(folders(path)),
    ),
    "translation locale i18n language": (
        _under("locales locale i18n translations lang"),
        _typed("po"),
    ),
    "frontend front-end": (_under("frontend"), _under("web client ui")),
    "backend back-end": (_under("backend"), _under("server api")),
    "env": (lambda path: name_of(path).startswith(".env") or extension(path) == "env",),
    "python py": (_typed("py pyi"),),
    "javascript js": (_typed("js jsx mjs cjs"), _typed("ts tsx")),
    "typescript ts": (_typed("ts tsx"),),
    "go golang": (_typed("go"),),
    "rust": (_typed("rs"),),
    "java": (_typed("java"),),
    "ruby": (_typed("rb"),),
    "sql": (_typed("sql"),),
    "terraform": (_typed("tf tfvars"),),
    "yaml yml": (_typed("yml yaml"),),
    "json": (_typed("json"),),
    "toml": (_typed("toml"),),
    "ini": (_typed("ini"),),
    "csv": (_typed("csv"),),
    "markdown md": (_typed("md mdx markdown"),),
}
ROLES = {word: tests for listed, tests in _ROLES.items() for word in listed.split()}
