"""Telling files from other names, and code from what cannot change a check's result."""

from onrecord.patterns import table, words

# Source files by family. An edit outdates a check unless the two are known to be of different families.
SOURCE = table(
    python="py pyi pyx",
    node="js jsx ts tsx mjs cjs mts cts vue svelte astro",
    go="go templ",
    rust="rs",
    jvm="java kt kts scala groovy clj",
    dotnet="cs fs vb",
    ruby="rb erb rake",
    php="php",
    native="c h cc cpp cxx hpp m mm zig",
    beam="ex exs erl",
    shell="sh bash zsh ps1 bats",
    other="swift dart lua hs ml r jl pl nim sol elm cljs gleam cr gd cu f90",
)
SETTINGS = words(
    """json jsonc yaml yml toml ini cfg conf xml lock mod sum gradle sql proto css scss html csv env tf snap prisma
    graphql gql nix hcl tfvars cmake mk bzl properties csproj sln gemspec less sass j2 jinja hbs ejs service"""
)
PROSE = words(
    "md mdx rst txt adoc log png jpg jpeg gif svg pdf ipynb jsonl example sample tpl tmpl plist patch diff tex"
)
EXTENSIONS = SETTINGS | PROSE | SOURCE.keys()
NAMED_FILES = words(
    "readme changelog makefile dockerfile license gemfile rakefile justfile procfile codeowners jenkinsfile"
)
DOT_FILES = words(
    """.gitignore .dockerignore .env .editorconfig .gitattributes .npmrc .eslintrc .prettierrc .bashrc .zshrc .nvmrc
    .gitmodules .gitkeep .npmignore .prettierignore .eslintignore .flake8 .pylintrc .envrc .htaccess .python-version"""
)
FILE_PREFIXES = (".env.", "Dockerfile.", "Makefile.")
NOT_FILES = words(
    "node.js next.js vue.js react.js express.js three.js d3.js nuxt.js chart.js process.env console.log"
)
TEMPORARY = ("/tmp/", "/var/tmp/")
NOT_THE_PROJECT = ("/var/folders/", "/.claude/plans/", "/.codex/", "/.git/", "$TMP")
