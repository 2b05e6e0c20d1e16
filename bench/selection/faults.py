"""Draws faults from a framework's source. It sees only paths and text, never a record or a plan."""

import ast
import copy
import itertools
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from selection.projects import Project

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
RAISE = "raise RuntimeError('planted')"
BUILT_INS = ("getattr", "hasattr", "isinstance", "len", "max", "min", "range", "sum")
METHODS = ("__len__", "__setattr__", "named_children", "named_parameters", "state_dict", "to", "train")
PACKAGES = ("PIL", "jinja2", "networkx", "pandas", "regex", "safetensors", "sympy", "tyro")
# Where the code that the families share lies, in either framework.
SHARED = ("_peft", "_transformers", "common", "distributed", "loss", "moe", "train_ft.py", "trainer.py", "training")

Edit = tuple[Any, str]  # A node, and the text that takes its place.


@dataclass(frozen=True)
class Fault:
    kind: str
    path: str
    line: int
    start: int  # In bytes.
    end: int
    text: str

    def __str__(self) -> str:
        return f"{self.kind} at {self.path}:{self.line}"

    def overlaps(self, other: "Fault") -> bool:
        return self.path == other.path and self.start <= other.end and other.start <= self.end


def plant(tree: Path, faults: Iterable[Fault]) -> None:
    for fault in sorted(faults, key=lambda one: -one.start):
        file = tree / fault.path
        text = file.read_bytes() if file.exists() else b""
        file.write_bytes(text[: fault.start] + fault.text.encode() + text[fault.end :])


def _before(statement: Any, text: str) -> Edit:
    place = copy.copy(statement)
    place.end_lineno, place.end_col_offset = place.lineno, place.col_offset
    return place, f"{text}\n{' ' * statement.col_offset}"


def _first_statement(node: Any) -> Any:
    return node.body[min(ast.get_docstring(node) is not None, len(node.body) - 1)]


def _of(module: ast.AST, *types: type) -> list[Any]:
    return [node for node in ast.walk(module) if isinstance(node, types)]


def _other_values(nodes: Iterable[ast.AST]) -> list[Edit]:
    numbers = [one for node in nodes for one in _of(node, ast.Constant) if isinstance(one.value, int | float)]
    return [(one, repr(not one.value if isinstance(one.value, bool) else one.value * 2 + 1)) for one in numbers]


def exceptions(module: ast.Module, *_: Any) -> list[Edit]:
    return [_before(_first_statement(function), RAISE) for function in _of(module, *FUNCTIONS)]


def constants_in_functions(module: ast.Module, *_: Any) -> list[Edit]:
    return _other_values(_of(module, *FUNCTIONS))


def constants_at_import(module: ast.Module, *_: Any) -> list[Edit]:
    statements = (one for scope in (module, *_of(module, ast.ClassDef)) for one in scope.body)
    return _other_values(one for one in statements if isinstance(one, ast.Assign | ast.AnnAssign))


def broken_imports(module: ast.Module, *_: Any) -> list[Edit]:
    edits = []
    for node in _of(module, ast.Import, ast.ImportFrom):
        broken = copy.deepcopy(node)
        broken.names[0].asname = node.names[0].asname or node.names[0].name.split(".")[0]
        broken.names[0].name += "_absent"
        edits.append((node, ast.unparse(broken)))
    return edits


def borrowed_imports(module: ast.Module, draw: random.Random, modules: dict[str, ast.Module]) -> list[Edit]:
    """An import that is right in itself, but may close a cycle, or need a package that is missing."""
    path = draw.choice(list(modules))
    names = [one.name for one in modules[path].body if isinstance(one, (*FUNCTIONS, ast.ClassDef))]
    source = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    imports = [one for one in module.body if isinstance(one, ast.Import | ast.ImportFrom)]
    return [_before(one, f"from {source} import {name}") for one in imports[-1:] for name in names]


def removals(module: ast.Module, *_: Any) -> list[Edit]:
    return [(node, "pass") for node in _of(module, *FUNCTIONS, ast.Import, ast.ImportFrom)]


def hiding_definitions(module: ast.Module, draw: random.Random, *_: Any) -> list[Edit]:
    """A function with the name of a built-in, or a method with the name of one of nn.Module's."""
    places: list[tuple[Any, tuple[str, ...]]] = [(_first_statement(one), METHODS) for one in _of(module, ast.ClassDef)]
    places += [(one, BUILT_INS) for one in module.body[-1:]]
    return [_before(place, f"def {draw.choice(names)}(*args, **options): {RAISE}") for place, names in places]


# Each kind, and how many of it are drawn from each framework.
KINDS: dict[str, tuple[Callable[..., list[Edit]], int]] = {
    "exception": (exceptions, 45),
    "constant in a function": (constants_in_functions, 15),
    "constant at import": (constants_at_import, 12),
    "broken import": (broken_imports, 20),
    "borrowed import": (borrowed_imports, 10),
    "removal": (removals, 10),
    "hiding definition": (hiding_definitions, 10),
}


def _fault_of(kind: str, path: str, text: bytes, edit: Edit) -> Fault | None:
    """Nothing if the result would not compile, as when a statement is put between a decorator and its function."""
    node, replacement = edit
    starts = [0, *itertools.accumulate(map(len, text.splitlines(keepends=True)))]
    start, end = starts[node.lineno - 1] + node.col_offset, starts[node.end_lineno - 1] + node.end_col_offset
    try:
        compile(text[:start] + replacement.encode() + text[end:], path, "exec")
    except SyntaxError:
        return None
    return Fault(kind, path, node.lineno, start, end, replacement)


def draw_faults(project: Project, seed: int) -> list[Fault]:
    """Two in five lie in the jobs' model families, two in five in what those share, and the rest anywhere."""
    draw = random.Random(seed)
    files = sorted((project.tree / project.package).rglob("*.py"))
    texts = {str(file.relative_to(project.tree)): file.read_bytes() for file in files}
    own, shared = ([path for path in texts if {*path.split("/")} & {*names}] for names in (project.families, SHARED))
    modules = {path: ast.parse(texts[path]) for path in own + shared}
    faults = [Fault("hiding module", f"{name}.py", 1, 0, 0, RAISE) for name in draw.sample(PACKAGES, 3)]
    for kind, (edits_of, count) in KINDS.items():
        wanted = len(faults) + count
        while len(faults) < wanted:
            paths = draw.choice([own, own, shared, shared, list(texts)])
            (path,) = draw.choices(paths, [len(texts[one]) for one in paths])
            edits = edits_of(modules.get(path) or ast.parse(texts[path]), draw, modules)
            fault = _fault_of(kind, path, texts[path], draw.choice(edits)) if edits else None
            if fault and not any(fault.overlaps(other) for other in faults):
                faults.append(fault)
    return faults
