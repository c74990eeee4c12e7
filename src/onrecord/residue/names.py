"""References to functions, types, constants and members that a change took out of a file.

A mention is stale in one of two ways. It is tied to the old home (an import from it, `Owner.name`, a use in that very
file), and then it does not matter what else has the name. Or nothing in the project has the name any more, and the name
could be nothing else. All other mentions are left alone.
"""

import builtins
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from onrecord.residue import vocabulary as words
from onrecord.residue.corpus import (
    Corpus,
    FileRole,
    Mention,
    Residue,
    ResidueKind,
    SourceFile,
    distinctive,
    holds,
    is_aside,
)
from onrecord.residue.definitions import MODULAR, Gone
from onrecord.residue.doubt import NewText, bounded
from onrecord.trees.roles import is_test
from onrecord.trees.syntax import Region, language_of
from onrecord.trees.syntax.imports import Import, module_name

_FEW = 5
_NAMESAKES = 20  # definitions of one name that are traced
_SELF = ("self", "this", "cls", "Self", "static")
_DECLARES = re.compile(
    r"\b(def|class|function|fn|func|fun|const|let|var|val|type|interface|struct|enum|namespace|as|for) \**$"
)


def stale_names(gone: list[Gone], after: Corpus, evidence: NewText) -> Iterator[Residue]:
    """A clear rename is reported in full. Whatever else one file lost has one cause, which may be a misreading."""
    by_file: dict[str, list[Residue]] = defaultdict(list)
    by_name = defaultdict(list)
    for item in gone:
        by_name[item.definition.name].append(item)
    for name, items in by_name.items():
        if not (mentions := after.find(name)):
            continue
        for item in items[:_NAMESAKES]:
            found = list(_Trace(item, mentions, after, evidence).residues())
            if item.successor:
                yield from found
            else:
                by_file[item.old.path] += bounded(found)
    for found in by_file.values():
        yield from bounded(found)


class _Trace:
    """One name that is gone, and the judging of each mention of it."""

    def __init__(
        self, gone: Gone, mentions: list[Mention], after: Corpus, evidence: NewText
    ) -> None:
        self.gone, self.mentions, self.after, self.evidence = gone, mentions, after, evidence
        self.name, self.owner = gone.definition.name, gone.definition.owner
        self.family = gone.old.outline.family
        self.module = module_name(gone.home or gone.old.path)
        self.distinctive = distinctive(self.name)
        self.stock = self.name.lower() in words.STOCK_NAMES
        self._by_file = defaultdict(list)
        for mention in mentions:
            self._by_file[mention.path].append(mention)
        self._bound: dict[str, bool] = {}

    def residues(self) -> Iterator[Residue]:
        if self.owner and self._may_be_inherited():
            return
        gone = self.gone
        label = f"{self.owner}.{self.name}" if self.owner else self.name
        fate = f"was renamed to `{gone.successor}` in" if gone.successor else "was removed from"
        kind = ResidueKind.ENUM if gone.definition.kind == "member" else ResidueKind.FUNCTION
        related = [mention for mention in self.mentions if self._worth_parsing(mention)]
        stale = [mention for mention in related if self._stale(mention)]
        if stale and not self.evidence.lives_on(gone, related, stale):
            for mention in stale:
                yield mention.residue(
                    mention.kind(kind), self.name, f"`{label}` {fate} {gone.old.path}."
                )

    def _worth_parsing(self, mention: Mention) -> bool:
        """A common name may stand in every file, and most of them have nothing to do with it."""
        source = mention.source
        if self.distinctive or source.role is not FileRole.CODE or mention.path == self.gone.home:
            return True
        return (self.owner or self.module) in source.words or (
            self.family not in MODULAR and self._neighbour(mention)
        )

    def _neighbour(self, mention: Mention) -> bool:
        return posixpath.dirname(mention.path) == posixpath.dirname(self.gone.old.path)

    def _stale(self, mention: Mention) -> bool:
        if is_aside(self.gone.old.path) and not self._within_reach(mention):
            return False
        if mention.in_code:
            return mention.source.outline.family == self.family and self._stale_code(mention)
        if (
            mention.tells_of_the_past
            or mention.beside(self.gone.successor)
            or self._in_a_path(mention)
        ):
            return False
        if mention.qualifier == (self.owner or self.module) and not mention.after.startswith("."):
            return (
                not self._still_at_home
                and not self._has_a_twin
                and (bool(self.gone.home) or not self._alive)
            )
        if self._commented_out(mention.path):
            return False
        if (
            self.family == "go"
            and mention.path == self.gone.home
            and mention.before == "// "
            and self.gone.successor
        ):
            return not self._defined_anywhere  # its own doc comment
        return (
            self._reads_as_the_name(mention) and not self._alive and not self._binds(mention.source)
        )

    def _commented_out(self, path: str) -> bool:
        line = self.gone.old.lines[
            self.gone.old.outline.line_at(self.gone.definition.offset) - 1
        ].strip()
        return path == self.gone.home and any(
            line in m.before + m.text + m.after for m in self._by_file[path][:50]
        )

    def _within_reach(self, mention: Mention) -> bool:
        """Of a test's or an example's own names."""
        if mention.path == self.gone.home or (
            self.name.lower().startswith("test") and mention.after[:1] != "."
        ):
            return True
        if mention.in_code and self.family in MODULAR:
            return (self.owner or mention.qualifier or self.name) in mention.source.imported
        return (
            self._neighbour(mention) and mention.source.role is not FileRole.CODE
        ) or mention.in_code

    def _stale_code(self, mention: Mention) -> bool:
        if self._declares(mention):
            return False
        if self.owner:
            return self._stale_member(mention)
        if self.family in MODULAR:
            return self._stale_export(mention)
        if self._defined_anywhere or self._binds(mention.source) or self._foreign(mention):
            return False
        if mention.qualifier is not None:
            return mention.qualifier in (self.module, *self._crate) or (
                self.distinctive and mention.before.endswith("::")
            )
        plain_use = mention.after.startswith("(") or self.name[0].isupper() or self.family == "bash"
        return self.distinctive or (plain_use and not self.stock and self._neighbour(mention))

    def _stale_export(self, mention: Mention) -> bool:
        source = mention.source
        item = source.imported.get(mention.qualifier or self.name)
        if mention.before.lstrip().startswith("from ") and " import " in mention.after:
            return False  # a module of the same name
        if item and (mention.qualifier or self.name in item.names):
            return self._leads_home(source, item, mention.qualifier)
        if mention.qualifier is not None or item or self._binds(source):
            return False
        if self.family == "python" and self.name in vars(builtins):
            return False
        starred = "*" in source.imported
        if not starred and self.evidence.unimported(mention, self.module):
            return True
        if mention.path == self.gone.home and not starred:
            return not self.stock or self.family == "python"
        if self.family == "javascript" and source.imported:
            return False  # in a module, a name that was never imported is a global
        return (self.distinctive or (starred and not self.stock)) and not self._defined_anywhere

    def _leads_home(self, source: SourceFile, item: Import, qualifier: str | None) -> bool:
        if qualifier and item.names:  # `from package import module`, then `module.name`
            if self.family != "python" or qualifier not in item.bound:
                return False
            item = item._replace(names=(item.names[item.bound.index(qualifier)],))
        else:
            item = item._replace(names=())
        targets = self.after.resolver.resolve(source.path, self.family, item)[
            -1 if item.names else 0 :
        ]
        if self.gone.home in targets:
            return not self._still_at_home
        passed_on = any(self._imports_from_the_project(self.after.source(path)) for path in targets)
        return passed_on and not self._defined_anywhere

    def _imports_from_the_project(self, source: SourceFile | None) -> bool:
        item = source and (source.imported.get(self.name) or source.imported.get("*"))
        if (
            not source
            or not item
            or self._binds(source)
            or (self.name in item.bound and self.name not in item.names)
        ):
            return False
        return self.gone.home in self.after.resolver.module(source.path, self.family, item.module)

    def _stale_member(self, mention: Mention) -> bool:
        at_home = mention.path == self.gone.home
        if mention.qualifier == self.owner:
            return not self._still_at_home and not self._has_a_twin
        if at_home and mention.qualifier in _SELF:
            inside = any(
                item.name == self.owner for item in mention.source.outline.enclosing(mention.line)
            )
            return inside and not self._still_at_home and not self._defined_anywhere
        if mention.qualifier is None and (self.family in MODULAR or self._binds(mention.source)):
            return False
        if self._foreign(mention) or self.stock:
            return False
        return (
            not self.gone.called_anew
            and self._likely_the_owners(mention)
            and not self._defined_anywhere
        )

    def _likely_the_owners(self, mention: Mention) -> bool:
        """Types are not inferred, so the object before the dot is judged by its name and its file."""
        owner, receiver = self.owner or "", (mention.qualifier or "").replace("_", "").lower()
        related = mention.path == self.gone.home or owner in mention.source.words
        related |= len(receiver) > 2 and (receiver in owner.lower() or owner.lower() in receiver)
        called = mention.after.startswith("(")
        if self.gone.definition.kind != "function":
            return self.distinctive and (related or self.family == "c") and not called
        if self.distinctive:
            return (
                related
                or bool(self.gone.successor)
                or self.module in mention.source.words
                or self._its_own
            )
        return related and called

    @cached_property
    def _its_own(self) -> bool:
        """The method overrode nothing and wrapped no namesake, so its few callers can mean no library's."""
        item = self.gone.definition
        wraps = holds(self.gone.old.content[item.offset + len(self.name) : item.end], self.name)
        return not wraps and not self._has_bases and len(self.mentions) <= _FEW

    def _foreign(self, mention: Mention) -> bool:
        """It comes from an import that leads outside the project."""
        item = mention.source.imported.get(mention.qualifier or self.name)
        if (
            not item
            or mention.qualifier == self.module
            or item.module.partition("::")[0] in self._crate
        ):
            return False
        return not self.after.resolver.resolve(mention.path, self.family, item)

    @cached_property
    def _crate(self) -> set[str]:
        """What Rust code calls its own crate."""
        if self.family != "rust":
            return set()
        manifest = self.after.source("Cargo.toml")
        names = re.findall(r'(?m)^name = "([\w-]+)"', manifest.content) if manifest else []
        return {"crate", "self", "super", *(name.replace("-", "_") for name in names)}

    def _reads_as_the_name(self, mention: Mention) -> bool:
        source, definition = mention.source, self.gone.definition
        if source.role is FileRole.CODE and mention.place is Region.STRING:
            if mention.quoted:  # mostly a key, which only looks like the name
                return self._names_by_string(mention)
            made_up = (
                not mention.qualifier
                if is_test(mention.path)
                else mention.qualifier and not mention.in_prose
            )
            if made_up and "`" not in mention.before:
                return False
        if mention.qualifier and not self.owner and mention.qualifier not in self.after.modules:
            return False
        if _DECLARES.search(mention.before[-20:]) and not mention.before.endswith(("for ", "as ")):
            return mention.in_prose and mention.place is not Region.STRING and self.distinctive
        if definition.kind == "variable" and (self.owner or not self.name.isupper()):
            documented = source.role in (FileRole.DOC, FileRole.TEMPLATE) and (
                bool(self.owner) or self.family != "python"
            )
            return self.distinctive and (mention.path == self.gone.home or documented)
        if (
            self._names_a_feature
            and not mention.ticked
            and not mention.qualifier
            and mention.after[:1] != "("
        ):
            return False
        if self.distinctive:
            return True
        called = mention.after.startswith("(") and (mention.qualifier is None or bool(self.owner))
        imported = re.search(rf"\b{re.escape(self.module)} import ", mention.before)
        imported = imported or re.fullmatch(r"import \{[\w ,]*", mention.before)
        marked = mention.ticked and (definition.kind != "function" or not self.owner)
        labelled = mention.before.lower().endswith(("the ", "`")) and re.match(
            r"`? (function|helper|method|class|tool)\b", mention.after
        )
        named = (
            called
            or imported
            or marked
            or (labelled and self.name.lower() not in words.COMMON_WORDS)
        )
        return not self.stock and self.name not in vars(builtins) and bool(named)

    @property
    def _names_a_feature(self) -> bool:
        """A type went, but a module of that name stays, and prose may mean the module."""
        return self.name[0].isupper() and self.name.lower() in self.after.modules

    def _names_by_string(self, mention: Mention) -> bool:
        if mention.path == self.gone.home and not self.owner:
            inside = mention.source.outline.enclosing(mention.line)
            if any(item.name == "__all__" for item in inside):
                return True
        if not self.distinctive or self.gone.definition.kind not in ("function", "type"):
            return False
        listed = mention.source.outline.enclosing(mention.line)[:1]
        registered = bool(listed) and listed[0].kind == "variable" and not is_test(mention.path)
        return registered or bool(
            re.search(r"\b(getattr|setattr|patch|object|spyOn)\(", mention.before)
        )

    def _in_a_path(self, mention: Mention) -> bool:
        return bool(
            re.search(r"(\w[/-]|://\S*)$", mention.before[-80:])
            or re.match(r"[/-]\w|\.(py|js|ts|md|rst|txt|html|json|ya?ml|go|rs)\b", mention.after)
        )

    def _declares(self, mention: Mention) -> bool:
        """It gives the name a meaning: a definition, an assignment, a parameter, a key."""
        if mention.defines:
            return True
        before, after = mention.before, mention.after
        if _DECLARES.search(before[-20:]) or self._given_a_value(mention):
            return not re.match(
                r"\s*(case|if|elif|while|except)\b", before
            ) or after.lstrip().startswith("=")
        if mention.qualifier is not None:
            return False
        if self.family in MODULAR:
            unpacked = re.match(
                r"\s*(for |(const|let|var) [\[{])?[\w\s,(*]*$", before
            ) and re.match(r"[\w\s,)*\]}]*(=(?!=)|\bin\b)", after)
            parameter = (
                mention.offset in mention.source.outline.parameters
                or after.lstrip().startswith("=>")
            )
            return bool((unpacked and "require(" not in after) or parameter) and not self._imported(
                mention
            )
        return bool(re.search(r"\b(attr_\w+|alias\w*) ", before))

    def _given_a_value(self, mention: Mention) -> bool:
        """It is assigned to, or is a key. A type in `x: Name = 1` is not, nor is a member in `Owner.NAME: 1`."""
        if re.search(r"(\w: |-> )$", mention.before[-4:]) and not re.match(
            r"\s*(else|try):", mention.before
        ):
            return False
        if re.match(r"\s*=>", mention.after):
            return mention.qualifier is None and self.family != "rust"
        keyed = mention.qualifier in (None, *_SELF) and re.match(r"\s*\??: ", mention.after)
        return bool(keyed or re.match(r"\s*:?=(?![=~])", mention.after))

    def _imported(self, mention: Mention) -> bool:
        item = mention.source.imported.get(self.name)
        return bool(item and item.offset <= mention.offset < item.end)

    def _binds(self, source: SourceFile) -> bool:
        """The file has a meaning of its own for the name. A document may, in its examples."""
        if source.path not in self._bound:
            own = self._by_file.get(source.path, ())
            if source.role is FileRole.CODE:
                found = any(m.in_code and self._declares(m) and self._same_scope(m) for m in own)
            else:
                found = any(m.line in source.fenced and self._shown_defined(m) for m in own)
            self._bound[source.path] = found
        return self._bound[source.path]

    def _shown_defined(self, mention: Mention) -> bool:
        assigned = not mention.before.strip() and mention.after.startswith(" = ")
        return bool(
            _DECLARES.search(mention.before[-20:])
            or (assigned and self.gone.definition.kind != "variable")
        )

    def _same_scope(self, mention: Mention) -> bool:
        """A method or an attribute does not stand in for a bare function."""
        if self.owner or self.family not in MODULAR:
            return True
        defined = mention.source.defined.get(self.name, ())
        return mention.qualifier in (None, "exports") and not any(
            item.offset == mention.offset and item.owner and not item.local for item in defined
        )

    @cached_property
    def _defined_anywhere(self) -> bool:
        return any(
            mention.in_code
            and mention.source.outline.family == self.family
            and self._declares(mention)
            for mention in self.mentions
            if mention.source.role is FileRole.CODE and not self._passes_a_keyword(mention)
        )

    def _passes_a_keyword(self, mention: Mention) -> bool:
        keyword = self.family == "python" and mention.after.startswith("=")
        return keyword and mention.offset not in mention.source.outline.parameters

    @cached_property
    def _alive(self) -> bool:
        """Some code still uses the name rightly, so prose may mean that."""
        for mention in self.mentions:
            if mention.source.role is not FileRole.CODE:
                continue
            if mention.in_code and (self._declares(mention) or not self._stale(mention)):
                return True
            is_key = mention.quoted and mention.place is Region.STRING and not is_test(mention.path)
            if is_key and not self._names_by_string(mention):
                return True
        return False

    @cached_property
    def _still_at_home(self) -> bool:
        """Its old file still offers the name: by an import, an assignment, or some trick."""
        home = self.after.source(self.gone.home) if self.gone.home else None
        if self.owner:
            return any(
                item.owner == self.owner or (item.kind == "function" and self._has_bases)
                for path in self._by_file
                if (source := self.after.source(path))
                and source.role is FileRole.CODE
                and self.owner in source.words
                for item in source.defined.get(self.name, ())
            ) or any(
                m.qualifier in _SELF and self._declares(m)
                for m in self._by_file.get(self.gone.home or "", ())
            )
        if self.family not in MODULAR or not home:
            return self._defined_anywhere
        gathers = "*" in home.imported or bool(words.GATHERS_NAMES.search(home.outline.bare_code))
        tricks = "__getattr__" in home.defined or (gathers and self._defined_anywhere)
        script = self.family == "javascript"  # any object there may be what the module exports
        offered = self.name in home.imported or any(
            m.in_code
            and self._declares(m)
            and (self._same_scope(m) or (script and m.qualifier))
            and not self._local(m)
            for m in self._by_file.get(home.path, ())
        )
        return tricks or offered

    def _local(self, mention: Mention) -> bool:
        inside = mention.source.outline.enclosing(mention.line)
        return self.family == "python" and any(
            i.kind == "function" and i.offset != mention.offset for i in inside
        )

    @cached_property
    def _has_a_twin(self) -> bool:
        """Another module or type of the same name, or a base, has it."""
        if self.owner:
            return self._has_bases and self._defined_anywhere
        others = (
            path
            for path in self._by_file
            if path != self.gone.home and module_name(path) == self.module
        )
        return any(language_of(path) for path in others)

    @cached_property
    def _has_bases(self) -> bool:
        owners = self.gone.old.defined.get(self.owner or "", ())
        header = (
            self.gone.old.lines[owners[0].line - 1][:400].partition(self.owner or " ")[2]
            if owners
            else ""
        )
        return bool(
            set(re.findall(r"\w+", re.split(r"\{|#|//|:\s*$", header)[0]))
            - words.PLAIN_BASES
            - {"struct"}
        )

    def _may_be_inherited(self) -> bool:
        """An override was removed, and what it overrode is still there."""
        item = self.gone.definition
        if item.kind != "function":
            return False
        text = self.gone.old.content[max(0, item.offset - 80) : min(item.end, item.offset + 4000)]
        return bool(re.search(rf"[Oo]verride\b|super(\(\))?\.{re.escape(self.name)}\b", text))
