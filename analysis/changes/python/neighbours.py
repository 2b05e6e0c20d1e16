"""What a tree's other files can see of one file. To parse them all would take seconds, so their text is searched.

Where a search errs, it finds too much, and more jobs run.
"""

from __future__ import annotations

import ast
import importlib
import posixpath
import re
import sys
from collections import defaultdict
from functools import cached_property
from typing import Any

# Every Python has these, and to import them changes nothing.
QUIET_MODULES = {
    *("abc", "argparse", "bisect", "collections", "collections.abc", "contextlib", "copy", "dataclasses", "datetime"),
    *("enum", "functools", "gc", "glob", "hashlib", "heapq", "importlib", "inspect", "io", "itertools", "json"),
    *("logging", "math", "operator", "os", "pathlib", "pickle", "random", "re", "shutil", "string", "subprocess"),
    *("sys", "tempfile", "textwrap", "threading", "time", "traceback", "types", "typing", "warnings", "weakref"),
}
IMPORT = re.compile(r"(?:\bfrom\s+([\w.]+)\s+)?\bimport\s+(\([^)]*|(?:.*\\\n)*.*)")
FIRST_DEFINITION = re.compile(r"^[ \t]*(?:def |async def |class |@)", re.MULTILINE)
LISTS_MEMBERS = ("getmembers(", " dir(", "(dir(", " vars(", "(vars(")


def module_path(path: str) -> str:
    """Gives "a/b" for a/b.py and for a/b/__init__.py."""
    return path.removesuffix(".py").removesuffix("/__init__")


def source_of(importer: str, module: str) -> str:
    """Gives "a/b" for `from a.b import`, and "/a/b", from the tree's root, for `from .b import` in a/c.py."""
    name = module.lstrip(".")
    folders = importer.split("/")[: len(name) - len(module)] if name != module else None
    return "/".join(name.split(".") if folders is None else ["", *folders, *filter(None, name.split("."))])


def imported_by(importer: str, node: Any, alias: ast.alias) -> tuple[str, str]:
    """The module's path, and the name that is taken from it, if one is."""
    if isinstance(node, ast.Import):
        return source_of(importer, alias.name), ""
    return source_of(importer, "." * node.level + (node.module or "")), alias.name


class Neighbours:
    def __init__(self, old: dict[str, str], new: dict[str, str]) -> None:
        self.old, self.new = old, new
        self._first_imports: dict[str, set[tuple[str, str]]] = {}
        self._imports: dict[str, set[str]] = {}
        self._using: dict[tuple[str, ...], list[str]] = {}

    def using(self, calls: tuple[str, ...], word: str, path: str) -> set[str]:
        """The files besides `path` that have one of the calls, and the word."""
        if calls not in self._using:
            self._using[calls] = [other for other, text in self.old.items() if any(call in text for call in calls)]
        return {other for other in self._using[calls] if word in self.old[other] and other != path}

    def matching(self, word: str, pattern: str, path: str, *, newer: bool = False) -> set[str]:
        """The files besides `path` that have the word and match the pattern."""
        texts, search = self.new if newer else self.old, re.compile(pattern).search
        return {other for other, text in texts.items() if word in text and other != path and search(text)}

    def naming(self, name: str, path: str, *, newer: bool = False) -> set[str]:
        """The files that may look up this name of the module at `path`."""
        stem, word = posixpath.basename(module_path(path)), re.escape(name)
        texts = self.new if newer else self.old
        taken = rf"{re.escape(stem)}\s+import\s+(?:\*|(?:\([^)]*|(?:.*\\\n)*.*)\b{word}\b)"
        taken_nearby = rf"from\s+\.+\s+import\s+(?:\*|(?:\([^)]*|.*)\b{word}\b)"
        return {
            *self.matching(name, rf"{word}(?<=[\"'.:]{word})[\"']", path, newer=newer),
            *self.matching(stem, taken, path, newer=newer),
            *(one for one in self.matching(name, rf"\.{word}\b", path, newer=newer) if stem in texts[one]),
            *(self.matching("from .", taken_nearby, path, newer=newer) if path.endswith("__init__.py") else ()),
            *self.using(LISTS_MEMBERS, stem, path),
        }

    def is_quiet(self, module: str, name: str) -> bool:
        """Whether it is an import from the standard library that is sure to work and does nothing."""
        library = module.replace("/", ".")
        if library not in QUIET_MODULES or self._files_at[module.split("/")[0]]:
            return False
        # A name that a later Python has may be missing from a job's.
        return not name or (sys.version_info < (3, 13) and hasattr(importlib.import_module(library), name))

    def file_of(self, module: str) -> str | None:
        """The file that an import is sure to mean, if that is one of the tree's."""
        roots = [""] if module.startswith("/") else ["/", "src/"]
        paths = ((root + module + end).lstrip("/") for root in roots for end in ("/__init__.py", ".py"))
        return next((path for path in paths if path in self.new), None)

    def top_of(self, module: str) -> str:
        """The top-level name under which a job must have imported something for this import to work."""
        parts = module.lstrip("/").split("/")
        if not module.startswith("/"):
            return parts[0]
        packages = (parts[end] for end in range(len(parts)) if "/".join([*parts[: end + 1], "__init__.py"]) in self.new)
        return next(packages, "")

    def beginning_with(self, module: str, name: str) -> set[str]:
        """The files that made this import before they defined anything."""
        word = name or posixpath.basename(module)
        return {path for path in self.old if word in self._heads[path] and (module, name) in self._first(path)}

    def may_lead_to(self, module: str, name: str, path: str) -> bool:
        """Whether to make this import in `path` may import `path` again, which is then only half run."""
        waiting, seen = self._files_run(path, module, [name]), set[str]()
        while waiting and path not in waiting:
            seen |= waiting
            waiting = {one for other in waiting for one in self._imports_of(other)} - seen
        return bool(waiting)

    def _files_run(self, importer: str, module: str, names: list[str]) -> set[str]:
        """The importer's own packages have begun already, so they count only if a name is taken from them."""
        parts = module.split("/")
        packages = {one for end in range(1, len(parts)) for one in self._files_at["/".join(parts[:end])]}
        named = {one for target in (module, *(f"{module}/{name}" for name in names)) for one in self._files_at[target]}
        return named | {one for one in packages if not importer.startswith(module_path(one) + "/")}

    def _imports_of(self, path: str) -> set[str]:
        if path not in self._imports:
            files = self._imports[path] = set()
            for line in re.finditer(r"^[ \t]*(?=from |import )", self.new[path], re.MULTILINE):
                if found := IMPORT.match(self.new[path], line.end()):
                    names = re.findall(r"[\w.]+", found[2])
                    for module in [found[1]] if found[1] else names:
                        files |= self._files_run(path, source_of(path, module), names if found[1] else [])
        return self._imports[path]

    def _first(self, path: str) -> set[tuple[str, str]]:
        if path not in self._first_imports:
            try:
                body = ast.parse(self._heads[path]).body
            except (SyntaxError, ValueError):  # It was cut inside a statement.
                body = []
            imports = [node for node in body if isinstance(node, (ast.Import, ast.ImportFrom))]
            self._first_imports[path] = {imported_by(path, node, alias) for node in imports for alias in node.names}
        return self._first_imports[path]

    @cached_property
    def _heads(self) -> dict[str, str]:
        return {path: FIRST_DEFINITION.split(text, maxsplit=1)[0] for path, text in self.old.items()}

    @cached_property
    def _files_at(self) -> dict[str, set[str]]:
        """By each module path that may mean them. Any folder that is not a package may be on a job's path."""
        files = defaultdict(set)
        for path in self.new:
            parts = module_path(path).split("/")
            files["/".join(["", *parts])].add(path)
            for start in range(len(parts)):
                if start == 0 or "/".join([*parts[:start], "__init__.py"]) not in self.new:
                    files["/".join(parts[start:])].add(path)
        return files
