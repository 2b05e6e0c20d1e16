"""Holds the reader of diffs, which compares syntax trees, against what Python's compiler makes of real commits."""

import ast
import inspect
import subprocess
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from types import CodeType
from typing import Any

from selection.projects import ROOT

sys.path.append(str(ROOT / "analysis/changes/python"))
from neighbours import Neighbours
from read_diff import changes_of


def _essence(value: Any) -> Any:
    if not isinstance(value, CodeType):
        return repr(sorted(map(repr, value)) if isinstance(value, frozenset) else value)
    counts = (value.co_argcount, value.co_kwonlyargcount, value.co_posonlyargcount, value.co_flags)
    return value.co_code, value.co_names, value.co_varnames, counts, [_essence(one) for one in value.co_consts]


def _compiled(text: bytes) -> tuple[list[Any], dict[str, list[Any]]]:
    """The code that runs at import, and that of each outermost function. All is put on one line, less docstrings."""
    tree: Any = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            is_documented = ast.get_docstring(node) is not None
            node.body = node.body[is_documented:] or [ast.Pass()]
        elif isinstance(node, ast.If) and ast.unparse(node.test) in ("TYPE_CHECKING", "typing.TYPE_CHECKING"):
            node.test = ast.Constant(False)
            node.body = [ast.Pass()]
    for node in ast.walk(tree):
        vars(node).update(lineno=1, end_lineno=1, col_offset=1, end_col_offset=1)
    at_import, functions = [], defaultdict(list)
    waiting = [compile(tree, "", "exec", dont_inherit=True)]
    for code in waiting:
        if code.co_flags & inspect.CO_OPTIMIZED and not code.co_name.startswith("<"):
            functions[code.co_qualname].append(_essence(code))
        else:
            waiting += [one for one in code.co_consts if isinstance(one, CodeType)]
            constants = tuple(None if isinstance(one, CodeType) else one for one in code.co_consts)
            at_import.append(_essence(code.replace(co_consts=constants)))
    return at_import, functions


def _edits(repository: Path, count: int) -> Iterator[tuple[str, bytes, bytes]]:
    def git(*words: str) -> bytes:
        return subprocess.check_output(["git", "-C", repository, *words])

    log = git("log", f"-{count}", "--first-parent", "--raw", "--no-renames", "--format=", "--", "*.py", ":!tests")
    for line in log.decode().splitlines():
        _, _, old, new, status, path = line.split(maxsplit=5)
        if status == "M":
            yield path, git("cat-file", "blob", old), git("cat-file", "blob", new)


def check_bytecode(repository: Path, count: int) -> bool:
    warnings.simplefilter("ignore")
    files = changed = unseen = needless = 0
    for path, old, new in _edits(repository, count):
        changes = changes_of(path, old, new, Neighbours({path: old.decode()}, {path: new.decode()}), {})
        if any(change.kind == "unreadable" for change in changes):
            print(f"  unreadable: {path}: {changes[0].detail}")
            continue
        (was_at_import, were), (at_import, functions) = _compiled(old), _compiled(new)
        differing = {name for name in {*were, *functions} if were[name] != functions[name]}
        missed = differing - {change.name for change in changes if change.kind != "docstring"}
        if any(change.reaches_importers for change in changes):
            continue  # Whatever differs, every job that has the file is selected.
        if was_at_import != at_import and all(change.kind in ("body", "docstring") for change in changes):
            missed.add("what runs at import")
        for name in missed:
            print(f"  UNSEEN: {path}: {name}")
        files, changed, unseen = files + 1, changed + len(differing), unseen + len(missed)
        needless += sum(change.kind == "body" and change.name not in differing for change in changes)
    print(f"{repository.name}: {files} edited files do not select all their importers")
    print(f"  in those, {changed} functions compile to other code, and {unseen} differences were not seen")
    print(f"  {needless} bodies were called changed that compile to the same code")
    return unseen == 0
