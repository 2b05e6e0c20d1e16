"""Prints one of torchtitan's lists of integration tests as JSON. meshci runs it as `python3 -c THIS TREE FILE`."""

import importlib
import json
import os
import re
import shlex
import sys
import traceback
from pathlib import Path
from typing import Any


def settings_of(make_config: Any) -> dict[str, Any]:
    """The plain values of the sections of a Python configuration that decide its mesh."""
    config = make_config()
    sections = {name: getattr(config, name) for name in ("parallelism", "training") if hasattr(config, name)}
    return {
        name: {
            key: value
            for key in dir(section)
            if not key.startswith("_") and isinstance(value := getattr(section, key), (int, float, str))
        }
        for name, section in sections.items()
    }


def export_run(test: Any, index: int) -> dict[str, Any]:
    # Upstream joins the flags for a shell. A test may name the folder in which upstream's CI keeps its files.
    own_folder = re.compile(rf"^[^=]*artifacts-to-be-uploaded/{re.escape(test.test_name)}(?=/)")
    words = [own_folder.sub("{output}", word) for word in shlex.split(" ".join(test.override_args[index]))]
    if not getattr(test, "configs", None):
        return {"words": words}
    config = test.configs[index]
    return {"words": words, "module": config.__module__, "config": config.__name__, "settings": settings_of(config)}


def export_test(test: Any) -> dict[str, Any]:
    return {
        "name": test.test_name,
        "ngpu": getattr(test, "ngpu", 4),
        "disabled": bool(getattr(test, "disabled", False)),
        "runs": [export_run(test, index) for index in range(len(test.override_args))],
    }


def export(file: Path) -> dict[str, Any]:
    try:
        module = importlib.import_module(".".join(file.with_suffix("").parts))
        builders = [
            value
            for name, value in vars(module).items()
            if re.fullmatch(r"build_\w*tests?_list", name) and value.__module__ == module.__name__
        ]
        return {"tests": [export_test(test) for build in builders for test in build()]}
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if Path(frame.filename).resolve() == file.resolve()]
        return {"error": f"{type(error).__name__}: {error}", "line": lines[-1] if lines else 1}


def main() -> None:
    os.chdir(sys.argv[1])
    sys.path[0] = os.getcwd()
    # What the imports print must not end up in the document.
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as document:
        os.dup2(2, 1)
        json.dump(export(Path(sys.argv[2])), document, ensure_ascii=False)


if __name__ == "__main__":
    main()
