"""Describes torchtitan's Python configurations. meshci runs it as `python3 -c THIS TREE REQUEST...`.

A request is a file's path, or MODULE:FUNCTION. Each gets one line of JSON. A file is a list of integration tests, or
else a registry of configuration functions.
"""

import contextlib
import dataclasses
import importlib
import importlib.util
import inspect
import json
import os
import re
import shlex
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any
from unittest import mock

Document = dict[str, Any]

OUTPUT = "{output}"  # meshci puts the job's own folder in its place.
MODELS = ("model", "model_spec")  # Each has thousands of fields.
ABOUT_GPUS = re.compile(r"cuda|gpu|nvidia|capability|\bsm ?\d\d|hopper|blackwell", re.IGNORECASE)


def fields_of(section: Any) -> Document:
    if dataclasses.is_dataclass(section) and not isinstance(section, type):
        return {field.name: getattr(section, field.name, None) for field in dataclasses.fields(section)}
    return vars(section) if isinstance(section, SimpleNamespace) else {}


def is_plain(value: Any) -> bool:
    items = value if isinstance(value, (list, tuple)) else [value]
    return all(item is None or isinstance(item, (int, float, str)) for item in items)


def settings_of(section: Any, prefix: str, opaque: list[str]) -> Document:
    """The plain values. `opaque` gets the keys of the others."""
    settings = {}
    for name, value in fields_of(section).items():
        if is_plain(value):
            settings[name] = value
        elif fields_of(value) and prefix + name not in MODELS and prefix.count(".") < 3:
            settings[name] = settings_of(value, f"{prefix}{name}.", opaque)
        else:
            opaque.append(prefix + name)
    return settings


def experts_in(section: Any, depth: int = 8) -> int | None:
    fields = fields_of(section)
    if isinstance(count := fields.get("num_experts"), int):
        return count
    parts = section if isinstance(section, list) else fields.values()
    return next(filter(None, (experts_in(part, depth - 1) for part in parts if depth > 0)), None)


def has_module(name: str) -> bool:
    try:
        return importlib.util.find_spec(name) is not None
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        return False


def takes_flags() -> bool:
    """Release 0.4 has a loader in place of the parser, which gave each field a flag."""
    return not has_module("torchtitan.config.loader")


def module_named(name: str) -> ModuleType:
    """As the trainer's --module finds it."""
    homes = ["torchtitan.models.", "torchtitan.experiments.", "torchtitan.experiments.rl.examples.", ""]
    registries = [f"{home}{name}.config_registry" for home in homes] if takes_flags() else []
    return importlib.import_module(next(filter(has_module, registries), name))


@contextlib.contextmanager
def pretended_gpu() -> Iterator[None]:
    cuda = sys.modules["torch"].cuda
    with mock.patch.multiple(cuda, is_available=lambda: True, get_device_capability=lambda *_: (10, 0)):
        yield


def fault_of(error: BaseException, file: Path | None) -> Document:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if file and Path(frame.filename).resolve() == file.resolve()]
    return {"error": f"{type(error).__name__}: {error}".splitlines()[0], "line": lines[-1] if lines else 1}


def attempt(describe: Callable[[], Document], file: Path | None) -> Document:
    """Some configurations refuse a machine that lacks a recent GPU, as the one that plans may."""
    try:
        return describe()
    except (Exception, SystemExit) as error:
        first = fault_of(error, file)
    if "torch" not in sys.modules:
        return first
    try:
        with pretended_gpu():
            return describe()
    except (Exception, SystemExit) as error:
        second = fault_of(error, file)
    return {**second, "is_about_gpus": second != first or bool(ABOUT_GPUS.search(first["error"]))}


def describe_function(function: Any) -> Document:
    config = function()
    opaque: list[str] = []
    source = Path(inspect.getfile(function)).resolve()
    return {
        "settings": settings_of(config, "", opaque),
        "opaque": opaque,
        "experts": experts_in(getattr(config, "model", None)),
        "source": str(source.relative_to(Path.cwd())) if source.is_relative_to(Path.cwd()) else None,
    }


def export_function(module: str, name: str, file: Path | None = None, function: Any = None) -> Document:
    described = attempt(lambda: describe_function(function or getattr(module_named(module), name)), file)
    return {"module": module, "config": name, **described}


def take_option(words: list[str], option: str) -> str | None:
    for index, word in enumerate(words):
        if word.startswith(f"{option}="):
            return words.pop(index).partition("=")[2]
        if word == option and index + 1 < len(words):
            del words[index]
            return words.pop(index)
    return None


def export_run(test: Any, index: int, file: Path) -> Document:
    # Upstream joins the flags for a shell. A test may name the folder in which upstream's CI keeps its files.
    own_folder = re.compile(rf"^[^=]*artifacts-to-be-uploaded/{re.escape(test.test_name)}(?=/)|^\{{test_output_dir\}}")
    flags = test.override_args[index] if getattr(test, "override_args", None) else []
    words = [own_folder.sub(OUTPUT, word) for word in shlex.split(" ".join(flags))]
    run = {"words": words, "entrypoint": test.entrypoints[index] if getattr(test, "entrypoints", None) else None}
    if getattr(test, "configs", None):
        function = test.configs[index]
        return run | export_function(function.__module__, function.__name__, file, function)
    rest = list(words)
    module, name = take_option(rest, "--module"), take_option(rest, "--config")
    return run | {"words": rest} | export_function(module, name, file) if module and name else run


def export_test(test: Any, file: Path) -> Document:
    count = len(getattr(test, "configs", None) or test.override_args)
    runs = [export_run(test, index, file) for index in range(count)]
    for run in runs:
        if run.get("line") == 1:  # Its function is in another file.
            before, name, _ = file.read_text(errors="replace").partition(f'"{test.test_name}"')
            run["line"] = before.count("\n") + 1 if name else 1
    return {
        "name": test.test_name,
        "ngpu": getattr(test, "ngpu", 4),
        "disabled": bool(getattr(test, "disabled", False)),
        "runs": runs,
    }


def may_configure(name: str, function: Any) -> bool:
    signature = inspect.signature(function)
    try:
        signature.bind()
    except TypeError:
        return False
    returns = signature.return_annotation
    is_fit = returns is signature.empty or "Config" in str(returns)
    return is_fit and name != "main" and not name.startswith("_")


def export_file(file: Path) -> Document:
    module = importlib.import_module(".".join(file.with_suffix("").parts))
    own = {
        name: value
        for name, value in vars(module).items()
        if inspect.isfunction(value) and value.__module__ == module.__name__
    }
    if builders := [build for name, build in own.items() if re.fullmatch(r"build_\w*tests?_list", name)]:
        tests = [export_test(test, file) for build in builders for test in build()]
        # One list may hold the others of its file.
        return {"tests": [test for index, test in enumerate(tests) if test not in tests[:index]]}
    runs = [export_function(module.__name__, name, file, own[name]) for name in own if may_configure(name, own[name])]
    # A registry also has functions that make parts of a configuration.
    whole = [run for run in runs if "error" in run or "parallelism" in run["settings"]]
    return {"tests": [{"name": run["config"], "runs": [run]} for run in whole]}


def export(request: str) -> Document:
    if request.endswith(".py"):
        answer = attempt(lambda: export_file(Path(request)), Path(request))
    else:
        module, _, name = request.rpartition(":")
        answer = export_function(module, name)
    return {"takes_flags": True} | attempt(lambda: {"takes_flags": takes_flags()}, None) | answer


def main() -> None:
    os.chdir(sys.argv[1])
    sys.path[0] = os.getcwd()
    os.environ["TORCHTITAN_TEST_OUTPUT_DIR"] = OUTPUT
    # What the imports print must not end up in the documents.
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as documents:
        os.dup2(2, 1)
        for request in sys.argv[2:]:
            print(json.dumps(export(request), ensure_ascii=False), file=documents, flush=True)


if __name__ == "__main__":
    main()
