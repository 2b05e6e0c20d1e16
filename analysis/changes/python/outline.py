"""A Python file as the flat list of what importing it does. Comments and layout leave no trace in it."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Statement(NamedTuple):
    """One definition, imported name or simple statement, or the start or end of a block."""

    node: Any
    kind: str  # "function", "import", "docstring" or "other".
    name: str  # The qualified name of a function or of a docstring's class, or the name that is bound.
    owner: ast.ClassDef | None  # The class whose body holds it.
    conditional: bool  # It lies in an `if`, a `try` or the like.
    alias: ast.alias | None = None


def dump(value: Any) -> str:
    """Equal for trees that differ only in their positions."""
    if isinstance(value, list):
        return ",".join(map(dump, value))
    return ast.dump(value) if isinstance(value, ast.AST) else repr(value)


def dotted(node: ast.AST) -> str:
    """Gives "torch.no_grad" for that name and for a call of it, and "" for what is no name."""
    if isinstance(node, ast.Call):
        return dotted(node.func)
    if isinstance(node, ast.Attribute):
        return f"{dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)


def split_docstring(body: list[ast.stmt]) -> tuple[str, list[ast.stmt]]:
    return (dump(body[0]), body[1:]) if body and is_text(body[0]) else ("", body)


def names_in(node: ast.AST) -> set[str]:
    """Every name that the code binds or looks up, by attribute or through a string too."""
    names: set[str] = set()
    for one in ast.walk(node):
        if isinstance(one, ast.Name):
            names.add(one.id)
        elif isinstance(one, ast.Attribute):
            names.add(one.attr)
        elif isinstance(one, ast.Constant):
            if isinstance(one.value, str) and re.fullmatch(r"[\w.:]+", one.value):
                names.update(re.split(r"[.:]", one.value))
        elif isinstance(one, ast.alias):
            names.update(one.name.split("."), [one.asname or one.name])
        elif isinstance(name := getattr(one, "name", None) or getattr(one, "rest", None), str):
            names.add(name)
    return names


def _is_block(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(one, ast.stmt) or "body" in _fields(one) for one in value[:1])


def _fields(node: Any) -> list[str]:
    """The fields of an `except` or a `case`. A lambda has a body too, but it is no block."""
    return [] if isinstance(node, ast.expr) else getattr(node, "_fields", [])


class Outline:
    """Raises SyntaxError, ValueError, RecursionError or MemoryError for what Python cannot read."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.lines = text.split("\n")
        # Only jobs on Python 3.12 and later are chosen by function, and each of those can read this much.
        self.tree = ast.parse(text, feature_version=(3, 12))
        # Equal keys are equal statements, except that a function's key is only its name.
        self.statements: dict[tuple[str, int], Statement] = {}
        self._counts: Counter[str] = Counter()
        self._bound: dict[str, int] = {}  # The line by which each of the module's names is sure to exist.
        self._imported: dict[str, str] = {}  # The full name of each that an import binds.
        self._own: set[str] = set()  # What anything else binds, in a class too: a method may be called `list`.
        self._add_scope(self.tree.body, "", None, conditional=False)

    def is_bound(self, name: str, before: int) -> bool:
        return self._bound.get(name, before) < before

    def full_name(self, node: ast.AST) -> str:
        """Gives "functools.cache" for `cache`, and "builtins.int" for `int`. It is "" for the file's own names."""
        first, dot, rest = dotted(node).partition(".")
        if first in self._own:
            return ""
        return self._imported.get(first, f"builtins.{first}") + dot + rest

    def uses(self, name: str) -> bool:
        return name in self.text and name in self._names

    def source_of(self, node: Any) -> list[str]:
        first = min([node.lineno, *(one.lineno for one in node.decorator_list)])
        return self.lines[first - 1 : node.end_lineno]

    def of_kind(self, kind: str) -> Iterator[Statement]:
        return (one for one in self.statements.values() if one.kind == kind)

    @cached_property
    def defers_annotations(self) -> bool:
        return any(one.name == "annotations" and _module_of(one) == "__future__" for one in self.of_kind("import"))

    @cached_property
    def _names(self) -> set[str]:
        return names_in(self.tree)

    def _add(self, key: str, statement: Statement) -> None:
        self._counts[key] += 1
        self.statements[key, self._counts[key]] = statement
        if statement.kind != "docstring" and (statement.kind != "import" or statement.conditional or statement.owner):
            self._own.add(statement.name.rpartition(".")[2])
        if statement.owner is None and not statement.conditional:
            self._bound.setdefault(statement.name, statement.node.end_lineno)

    def _add_scope(self, body: list[ast.stmt], prefix: str, owner: ast.ClassDef | None, conditional: bool) -> None:
        docstring, rest = split_docstring(body)
        if docstring:
            self._add(f"docstring {prefix} {docstring}", Statement(body[0], "docstring", prefix[:-1], owner, True))
        self._add_block(rest, prefix, owner, conditional)

    def _add_block(self, body: list[Any], prefix: str, owner: ast.ClassDef | None, conditional: bool) -> None:
        for node in body:
            if isinstance(node, FUNCTIONS):
                name = prefix + node.name
                self._add(f"function {name}", Statement(node, "function", name, owner, conditional))
            elif isinstance(node, (ast.Import, ast.ImportFrom)):
                self._add_import(node, prefix, owner, conditional)
            elif isinstance(node, ast.If) and self._is_never_true(node.test):
                self._add_block(node.orelse, prefix, owner, conditional)
            elif not (isinstance(node, ast.Pass) or is_text(node)):
                self._add_other(node, prefix, owner, conditional)

    def _add_import(self, node: Any, prefix: str, owner: ast.ClassDef | None, conditional: bool) -> None:
        for alias in node.names:
            statement = Statement(node, "import", alias.asname or alias.name.split(".")[0], owner, conditional, alias)
            module = _module_of(statement)
            self._add(f"import {prefix} {module} {dump(alias)}", statement)
            if not conditional and not owner:
                whole = alias.name if alias.asname else statement.name
                self._imported[statement.name] = f"{module}.{alias.name}" if module else whole

    def _is_never_true(self, test: ast.expr) -> bool:
        return not isinstance(test, ast.Call) and self.full_name(test) == "typing.TYPE_CHECKING"

    def _add_other(self, node: Any, prefix: str, owner: ast.ClassDef | None, conditional: bool) -> None:
        blocks = {field: value for field, value in ast.iter_fields(node) if _is_block(value)}
        head = [value for field, value in ast.iter_fields(node) if field not in blocks]
        # A `case` has no position, but its pattern has.
        statement = Statement(getattr(node, "pattern", node), "other", _bound_by(node), owner, conditional)
        self._add(f"{type(node).__name__} {prefix} {dump(head)}", statement)
        if isinstance(node, ast.Delete):
            for name in names_in(node):
                self._bound[name] = len(self.lines) + 1
        for field, block in blocks.items():
            if isinstance(node, ast.ClassDef):
                self._add_scope(block, f"{prefix}{node.name}.", node, conditional)
            else:
                self._add_block(block, prefix, owner, conditional=True)
            self._add(f"end of {field} {prefix} {dump(head)}", statement)


def _module_of(statement: Statement) -> str:
    """What follows `from`, dots included. It is empty for a plain `import`."""
    node = statement.node
    return "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else ""


def _bound_by(node: Any) -> str:
    if isinstance(node, ast.ClassDef):
        return node.name
    if isinstance(node, ast.AnnAssign) and node.value:
        return dotted(node.target)
    return dotted(node.targets[0]) if isinstance(node, ast.Assign) else ""
