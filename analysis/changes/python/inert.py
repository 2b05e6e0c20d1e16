"""Whether a `def` can do anything but bind its name: fail, register the function, or read its source."""

from __future__ import annotations

import ast
from typing import Any

from outline import Outline, dotted, dump

# These only wrap or mark a function. Any other may register it, or compile it so that it never runs as Python.
PLAIN_DECORATORS = {
    *(f"builtins.{name}" for name in ("classmethod", "property", "staticmethod")),
    *(f"functools.{name}" for name in ("cache", "cached_property", "lru_cache")),
    *(f"{module}.{name}" for module in ("typing", "typing_extensions") for name in ("final", "overload", "override")),
    *(f"torch.{name}" for name in ("_dynamo.disable", "compiler.disable", "enable_grad", "inference_mode", "no_grad")),
    *("abc.abstractmethod", "contextlib.contextmanager", "dataclasses.dataclass"),
}
CONTAINERS = {f"builtins.{name}" for name in ("dict", "frozenset", "list", "set", "tuple", "type")}
TYPES = CONTAINERS | {f"builtins.{name}" for name in ("bool", "bytes", "complex", "float", "int", "object", "str")}
IMPORTED_TYPES = {"torch.Tensor", "torch.device", "torch.dtype", "torch.nn.Module", "typing.Any"}
BUILT_IN = {name for name in TYPES | PLAIN_DECORATORS if name.startswith("builtins.")}


def has_plain_decorators(node: Any, outline: Outline) -> bool:
    return all(
        outline.full_name(one) in PLAIN_DECORATORS or dotted(one) == f"{node.name}.setter"
        for one in node.decorator_list
    )


def evaluated(function: Any, outline: Outline) -> list[ast.expr]:
    """The expressions that its `def` works out."""
    arguments = function.args
    found = [*function.decorator_list, *arguments.defaults, *arguments.kw_defaults]
    if not outline.defers_annotations:
        every = [*arguments.posonlyargs, *arguments.args, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg]
        found += [function.returns, *(one.annotation for one in every if one)]
    return [one for one in found if one]


class Inertness:
    """Judges the expressions of one version of a file by those that its older version is known to have worked out."""

    def __init__(self, outline: Outline, older: Outline) -> None:
        self._outline = outline
        functions = [one.node for one in older.of_kind("function") if not one.conditional]
        self._known = {dump(part) for one in functions for part in evaluated(one, older)}

    def holds(self, node: Any, line: int) -> bool:
        """Whether working out `node` at that line can neither fail nor have an effect."""
        if isinstance(node, ast.Constant):
            return True
        if isinstance(node, ast.Name):
            return self._outline.full_name(node) in BUILT_IN or self._outline.is_bound(node.id, line)
        if isinstance(node, (ast.Tuple, ast.List)):
            return all(self.holds(one, line) for one in node.elts)
        if isinstance(node, ast.UnaryOp):
            return isinstance(node.op, ast.USub) and type(getattr(node.operand, "value", None)) in (int, float)
        return self._is_type(node, line) or self._is_known(node, line)

    def _is_known(self, node: Any, line: int) -> bool:
        parts = list(ast.walk(node))
        return (
            dump(node) in self._known
            and all(self._outline.full_name(one) in PLAIN_DECORATORS for one in parts if isinstance(one, ast.Call))
            and all(self.holds(one, line) for one in parts if isinstance(one, ast.Name))
        )

    def _is_type(self, node: Any, line: int) -> bool:
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
            sides = [one for one in (node.left, node.right) if getattr(one, "value", True) is not None]
            return bool(sides) and all(self._is_type(one, line) for one in sides)  # None | None fails.
        if isinstance(node, ast.Subscript):
            generic = self._outline.full_name(node.value)
            if generic == "typing.Optional":
                return self.holds(node.value, line) and self._is_type(node.slice, line)
            return generic in CONTAINERS and self.holds(node.value, line) and self.holds(node.slice, line)
        if not isinstance(node, (ast.Name, ast.Attribute)):
            return False
        name = self._outline.full_name(node)
        return name in TYPES or (name in IMPORTED_TYPES and self._outline.is_bound(dotted(node).split(".")[0], line))
