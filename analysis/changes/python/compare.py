"""What the difference between two versions of one Python file means. docs/selection.md has the rules."""

from __future__ import annotations

import ast
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from inert import Inertness, evaluated, has_plain_decorators
from neighbours import Neighbours, imported_by, module_path
from outline import FUNCTIONS, Outline, Statement, dotted, dump, names_in, split_docstring

# In a file with one of these, a name can matter that no code spells out.
LOOKS_AT_ITSELF = re.compile(r"\b(?:globals|vars|dir|locals)\(\)|modules\[__name__|import\s+\*|^def __getattr__", re.M)
TEST_FILE = re.compile(r"(?:^|/)(?:test[^/]*|[^/]*_test|conftest)\.py$")
READS_DOCSTRINGS = ("__doc__", "getdoc", "doctest")
READS_SIGNATURES = ("signature(", "getfullargspec", "get_type_hints", "co_varnames", "__annotations__", "defaults__")


@dataclass
class Change:
    """As in changes.h."""

    kind: str
    name: str = ""
    line: int = 0
    detail: str = ""
    scopes: list[str] = field(default_factory=list)
    reaches_importers: bool = False
    seen_from: set[str] = field(default_factory=set)
    proven_by: set[str] = field(default_factory=set)
    top_module: str = ""
    now_names: set[str] = field(default_factory=set)


def new_functions(outline: Outline) -> Iterator[Change]:
    for one in outline.of_kind("function"):
        yield Change("new_function", one.name, one.node.lineno, now_names=names_in(one.node))


def _is_generator(node: ast.AST) -> bool:
    children = (one for one in ast.iter_child_nodes(node) if not isinstance(one, (*FUNCTIONS, ast.Lambda)))
    return isinstance(node, (ast.Yield, ast.YieldFrom)) or any(map(_is_generator, children))


def _signature(node: Any) -> str:
    return dump([type(node), node.decorator_list, node.args, node.returns, getattr(node, "type_params", [])])


class Comparison:
    def __init__(self, path: str, old: Outline, new: Outline, tree: Neighbours, outlines: dict[str, Outline]) -> None:
        self.path, self.old, self.new, self.tree = path, old, new, tree
        self.outlines = outlines  # Of the newer tree's files.

    def changes(self) -> list[Change]:
        old, new = self.old.statements, self.new.statements
        found = [self._added(one) for key, one in new.items() if key not in old]
        found += [self._removed(one) for key, one in old.items() if key not in new]
        kept = [key for key in new if key in old]
        for key in kept:
            if new[key].kind == "function" and (change := self._edited(old[key], new[key])):
                found.append(change)
        moved = [key for key, was in zip(kept, (key for key in old if key in new)) if key != was]  # noqa: B905
        if moved:
            found.append(Change("at_import", line=new[moved[0]].node.lineno, reaches_importers=True))
        if self._shebang(self.old) != self._shebang(self.new):
            found.append(Change("at_import", line=1, reaches_importers=True))
        # A statement that was edited is here as added and as removed.
        merged: dict[tuple[str, str, int], Change] = {}
        for change in found:
            line = 0 if change.kind in ("at_import", "docstring") else change.line
            first = merged.setdefault((change.kind, change.name, line), change)
            first.now_names |= change.now_names
            first.reaches_importers |= change.reaches_importers or first.proven_by != change.proven_by
        return list(merged.values())

    def _added(self, added: Statement) -> Change:
        line = added.node.lineno
        if added.kind == "function":
            return self._new_function(added)
        if added.kind == "import":
            return self._new_import(added)
        if added.kind == "docstring":
            return self._docstring(added, added.owner, line)
        names = set() if isinstance(added.node, ast.ClassDef) else names_in(added.node)
        return Change("at_import", added.name, line, reaches_importers=True, now_names=names)

    def _removed(self, removed: Statement) -> Change:
        if removed.kind == "docstring":
            return self._docstring(removed, removed.owner, 0)
        if removed.kind == "other":
            return Change("at_import", removed.name, reaches_importers=True)
        name = removed.name
        if removed.kind == "function":
            change = Change("removed_function", name, scopes=[name])
            # A recipe may name a public function that it never calls, and a method may have hidden its base's.
            quiet = name.startswith("_") and self._is_inert(removed.node, self._old_inertness, self.old)
        else:
            change = Change("removed_import", name)
            quiet = self._is_needless(removed)
        change.reaches_importers = not quiet or removed.owner is not None or self._may_matter(name, self.new)
        if not change.reaches_importers:
            change.seen_from = self.tree.naming(name, self.path, newer=True)
        return change

    def _edited(self, old: Statement, new: Statement) -> Change | None:
        was, now = old.node, new.node
        if self.old.source_of(was) == self.new.source_of(now):
            return None
        (old_docstring, old_body), (docstring, body) = split_docstring(was.body), split_docstring(now.body)
        same_signature = _signature(was) == _signature(now)
        documented = self._docstring(new, now, now.lineno) if docstring != old_docstring else None
        if same_signature and dump(old_body) == dump(body):
            return documented
        change = documented or Change("", new.name, now.lineno)
        change.kind = "body" if same_signature else "signature"
        change.scopes = [new.name]
        change.now_names = names_in(now) - names_in(was)
        change.reaches_importers |= not has_plain_decorators(now, self.new)
        # A generator or coroutine that is called but never iterated is not seen to run, yet it takes its arguments.
        if isinstance(was, ast.AsyncFunctionDef) or ("yield" in self.old.text and _is_generator(was)):
            change.reaches_importers |= not same_signature or _is_generator(was) != _is_generator(now)
        if not same_signature:
            change.reaches_importers |= not self._is_signature_inert(was, now)
            change.reaches_importers |= any(call in self.old.text for call in READS_SIGNATURES)
            change.seen_from |= self.tree.using(READS_SIGNATURES, now.name, self.path)
            change.scopes += [new.name.removesuffix(now.name)] if new.owner else []
        return change

    def _new_function(self, added: Statement) -> Change:
        node = added.node
        change = Change("new_function", added.name, node.lineno, now_names=names_in(node))
        if added.conditional or not self._is_inert(node, self._inertness, self.new):
            change.reaches_importers = True
        elif added.owner is None:
            self._reach_of_new_name(change)
        else:
            # Any library may call it, as an override or by its name alone. So it reaches all that have an instance.
            change.reaches_importers = not self._needs_instance(added, added.owner)
            change.scopes = [added.name.removesuffix(node.name)]
            change.seen_from = self.tree.matching(added.owner.name, _subclass_of(added.owner), self.path)
            change.seen_from |= self.tree.matching(node.name, f"[\"']{re.escape(node.name)}[\"']", self.path)
        return change

    def _new_import(self, added: Statement) -> Change:
        assert added.alias
        change = Change("new_import", added.name, added.node.lineno)
        module, name = imported_by(self.path, added.node, added.alias)
        if added.conditional or added.owner or name == "*" or module == "__future__":
            change.reaches_importers = True
            return change
        self._reach_of_new_name(change)
        if not change.reaches_importers and not self.tree.is_quiet(module, name):
            change.proven_by = self._proofs_of(module, name)
            change.top_module = self.tree.top_of(module)
            change.reaches_importers = not change.proven_by
        return change

    def _proofs_of(self, module: str, name: str) -> set[str]:
        if module.startswith("/") and not self._is_in_package(module):
            return set()
        proofs = self.tree.beginning_with(module, name)
        source = self.tree.file_of(module)
        if source in self.tree.old and source and (not name or self._defines(source, name)):
            proofs.add(source)
        return set() if proofs and self.tree.may_lead_to(module, name, self.path) else proofs

    def _is_in_package(self, module: str) -> bool:
        """A relative import fails in a script, and above the top package."""
        shared = posixpath.commonpath([module, f"/{self.path}"]).lstrip("/")
        return f"{shared}/__init__.py" in self.tree.new and "__main__" not in self.new.text

    def _defines(self, path: str, name: str) -> bool:
        if path not in self.outlines:
            try:
                self.outlines[path] = Outline(self.tree.new[path])
            except SyntaxError:  # That is no fault of this file's.
                return False
        return self.outlines[path].is_bound(name, len(self.outlines[path].lines) + 1)

    def _is_needless(self, removed: Statement) -> bool:
        """Whether the same modules are loaded without this import, and no configuration is likely to name it."""
        assert removed.alias
        module, name = imported_by(self.path, removed.node, removed.alias)
        if self.tree.is_quiet(module, "") and name != "*":
            return bool(name) or "/" not in module
        if not removed.name.startswith("_"):  # As in `_target_: package.Name`.
            return False
        others = (imported_by(self.path, one.node, one.alias) for one in self._sure_imports if one.alias)
        is_module = self.tree.file_of(module) == module.lstrip("/") + ".py"
        return is_module and name != "*" and any(module == other for other, _ in others)

    def _reach_of_new_name(self, change: Change) -> None:
        change.reaches_importers = self._may_matter(change.name, self.old)
        if not change.reaches_importers:
            change.seen_from = self.tree.naming(change.name, self.path)

    def _may_matter(self, name: str, without: Outline) -> bool:
        """Whether the file itself can tell that it has this name, which the version `without` lacks."""
        is_special = name.startswith("__") or TEST_FILE.search(self.path) or LOOKS_AT_ITSELF.search(without.text)
        return bool(is_special) or without.uses(name)

    def _needs_instance(self, method: Statement, owner: ast.ClassDef) -> bool:
        """Whether the method can matter only to a job that has run its class's constructor."""
        name, prefix = method.node.name, method.name.removesuffix(method.node.name)
        return (
            (f"function {prefix}__init__", 1) in self.old.statements
            and not (name.startswith("__") or owner.keywords or TEST_FILE.search(self.path))
            and has_plain_decorators(owner, self.new)
            and not {"classmethod", "staticmethod"} & set(map(dotted, method.node.decorator_list))
            and not re.search(_subclass_of(owner), self.old.text)
            and not self.old.uses(name)
        )

    def _docstring(self, statement: Statement, documented: Any, line: int) -> Change:
        word = statement.name.split(".")[0] or posixpath.basename(module_path(self.path))
        change = Change("docstring", statement.name, line)
        is_decorated = documented is not None and not has_plain_decorators(documented, self.new)
        change.reaches_importers = is_decorated or any(call in self.new.text for call in READS_DOCSTRINGS)
        change.seen_from = self.tree.using(READS_DOCSTRINGS, word, self.path)
        return change

    def _is_signature_inert(self, was: Any, now: Any) -> bool:
        before = {dump(one): one for one in evaluated(was, self.old)}
        after = {dump(one): one for one in evaluated(now, self.new)}
        return (
            dump([type(was), was.decorator_list]) == dump([type(now), now.decorator_list])
            and all(self._inertness.holds(after[key], now.lineno) for key in after.keys() - before.keys())
            and all(self._old_inertness.holds(before[key], was.lineno) for key in before.keys() - after.keys())
        )

    @staticmethod
    def _is_inert(function: Any, inertness: Inertness, outline: Outline) -> bool:
        parts = evaluated(function, outline)
        return has_plain_decorators(function, outline) and all(inertness.holds(one, function.lineno) for one in parts)

    @staticmethod
    def _shebang(outline: Outline) -> str:
        return outline.lines[0] if outline.text.startswith("#!") else ""

    @cached_property
    def _sure_imports(self) -> list[Statement]:
        return [one for one in self.new.of_kind("import") if not one.conditional]

    @cached_property
    def _inertness(self) -> Inertness:
        return Inertness(self.new, self.old)

    @cached_property
    def _old_inertness(self) -> Inertness:
        return Inertness(self.old, self.old)


def _subclass_of(owner: ast.ClassDef) -> str:
    return rf"class\s+\w+[^:(]*\([^:]*\b{re.escape(owner.name)}\b"
