import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.trees.syntax import Region, outline
from onrecord.trees.syntax.imports import Resolver
from onrecord.trees.syntax.tables import GRAMMARS

SOURCES = {
    "a.py": 'class Box:\n    def open(self):  # remark\n        return "words"\n',
    "a.js": 'class Box {\n  open() { // remark\n    return "words" } }\n',
    "a.ts": 'class Box {\n  open(): string { // remark\n    return "words" } }\n',
    "a.tsx": "class Box {\n  open() { // remark\n    return <b>words</b> } }\n",
    "a.go": 'package a; type Box struct{}\nfunc (b *Box) open() string { // remark\n  return "words" }\n',
    "a.rs": 'struct Box; impl Box {\n  fn open() { // remark\n    "words"; } }\n',
    "a.java": 'class Box {\n  String open() { // remark\n    return "words"; } }\n',
    "a.rb": 'class Box\n  def open # remark\n    "words" end\nend\n',
    "a.cpp": 'class Box {\n  char *open() { // remark\n    return "words"; } };\n',
    "a.cs": 'class Box {\n  string open() { // remark\n    return "words"; } }\n',
    "a.php": '<?php class Box {\n  function open() { // remark\n    return "words"; } }\n',
    "a.kt": 'class Box {\n  fun open(): String { // remark\n    return "words" }\n}\n',
    "a.swift": 'class Box {\n  func open() -> String { // remark\n    return "words" }\n}\n',
    "a.scala": 'class Box {\n  def open() = { // remark\n    "words" }\n}\n',
    "a.c": '\nchar *open() { // remark\n  return "words"; }\n',
    "a.sh": '\nopen() { # remark\n  echo "words"; }\n',
    "a.lua": '\nfunction M.open() -- remark\n  return "words" end\n',
}


@pytest.mark.parametrize(("path", "content"), SOURCES.items(), ids=SOURCES)
def test_each_language_is_outlined(path, content):
    file = outline(path, content)
    found = file.definitions[-1]
    assert (found.name, found.kind, found.line, found.end_line) == ("open", "function", 2, 3)
    assert found.owner == ("Box" if "Box" in content else None)
    places = [file.place_at(content.index(word)) for word in ("open", "remark", "words")]
    assert places == [Region.CODE, Region.COMMENT, Region.STRING]


def test_every_language_has_a_case():
    assert {outline(path, "").language for path in SOURCES} == set(GRAMMARS)


def test_docstrings_holes_locals_and_members():
    content = (
        '"""é😀 about"""\nclass C(Enum):\n    RED = 1\ndef f():\n    x = f"text {hole} more"\n'
    )
    file = outline("a.py", content)
    places = [file.place_at(content.index(word)) for word in ("about", "text", "hole", "more")]
    assert places == [Region.DOCSTRING, Region.STRING, Region.CODE, Region.STRING]
    assert [(d.name, d.kind, d.local) for d in file.definitions[1:]] == [
        ("RED", "member", False),
        ("f", "function", False),
        ("x", "variable", True),
    ]
    assert "about" not in file.code and "text" in file.code and "text" not in file.bare_code


def test_what_cannot_be_parsed_is_scanned():
    file = outline("a.py", "def f(): pass  # remark\nx = [" + '"a",' * 5000 + "]\n")
    assert not file.parsed
    assert [d.name for d in file.definitions] == ["f"]
    assert file.place_at(18) is Region.COMMENT


@given(
    st.sampled_from([*SOURCES, "a.toml", "a.css", "a"]),
    st.text("ab \n\"'`#/*{}$()=é\\\0", max_size=60),
)
def test_blanking_keeps_offsets_and_lines(path, content):
    file = outline(path, content)
    assert [len(line) for line in file.bare_code.split("\n")] == [
        len(line) for line in content.split("\n")
    ]
    assert all(item.line <= item.end_line for item in file.definitions)


@pytest.mark.parametrize(
    ("importer", "content", "target"),
    [
        ("t/a.py", "from pkg import (\n  util as u,\n)", "src/pkg/util.py"),
        ("src/pkg/b.py", "from .util import f", "src/pkg/util.py"),
        ("t/a.py", "import util", None),
        ("t/a.py", '"""\nimport pkg.util\n"""', None),
        ("web/a.ts", "import {f} from './util.js'", "web/util.ts"),
        ("web/a.js", "const u = require('./util')", "web/util.ts"),
        ("web/a.js", "import u from 'util'", None),
        ("main.go", 'package main\nimport (\n\t"example.org/m/util"\n)', "util/u.go"),
        ("src/main.rs", "use crate::util::f;", "src/util.rs"),
        ("j/A.java", "import org.x.Util;", "j/org/x/Util.java"),
        ("c/a.c", '#include "util.h"', "include/util.h"),
        ("r/a.rb", "require_relative 'util'", "r/util.rb"),
    ],
)
def test_imports_lead_to_files(importer, content, target):
    paths = "src/pkg/__init__.py src/pkg/util.py web/util.ts util/u.go src/util.rs j/org/x/Util.java include/util.h"
    resolver, file = Resolver([*paths.split(), "r/util.rb"]), outline(importer, content)
    found = [
        path for item in file.imports for path in resolver.resolve(importer, file.family, item)
    ]
    assert found[-1:] == ([target] if target else [])
