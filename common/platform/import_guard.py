"""Keeps a Python's imports to the commit that is being run.

PYTHONPATH, a .pth file, an editable install's finder or a link can each lead to the user's own tree, whose code is
today's. So the answer of every finder is looked at, and a file of that tree is replaced by the commit's.

This runs in every Python of a job, as its sitecustomize. It must start quickly, and work from Python 3.6 on.
platform/import_guard.cpp adds the line that calls `start`.
"""

import os
import sys

TYPE_CHECKING = False  # To import typing takes longer than all of this.
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType


def is_within(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder.rstrip("/") + "/")


def is_installed(path: str) -> bool:
    return "/site-packages/" in path + "/" or "/dist-packages/" in path + "/"


def contents(path: str) -> "bytes | None":
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return None


def lines_of(path: str) -> "list[str]":
    return (contents(path) or b"").decode("utf-8-sig", "replace").splitlines()


def names_in(folder: str) -> "list[str]":
    try:
        return os.listdir(folder)
    except OSError:
        return []


def normalised(name: str) -> str:
    return name.lower().replace("-", "_").replace(".", "_")


def project_name(tree: str) -> str:
    places = {"pyproject.toml": ("[project]", "[tool.poetry]"), "setup.cfg": ("[metadata]",), "setup.py": None}
    for file, sections in places.items():
        section = ""
        for line in lines_of(os.path.join(tree, file)):
            text = line.partition("#")[0].strip()
            section = text if text.startswith("[") else section
            key, _, value = text.partition("=")
            if key.strip() in ("name", "setup(name") and (sections is None or section in sections):
                return normalised(value.partition(",")[0].strip("\"' )"))
    return ""


def editable_clones(name: str) -> "Iterator[str]":
    """The folders from which this Python has an editable install of the project, such as an image's /opt/Automodel."""
    for folder in filter(is_installed, sys.path if name else []):
        for entry in names_in(folder):
            stem, kind = os.path.splitext(entry)
            if kind == ".egg-link" and normalised(stem) == name:
                yield os.path.join("/", *lines_of(os.path.join(folder, entry))[:2])
            elif kind == ".dist-info" and normalised(stem.partition("-")[0]) == name:
                yield from editable_source(os.path.join(folder, entry, "direct_url.json"))


def editable_source(record: str) -> "Iterator[str]":
    import json
    from urllib.parse import unquote, urlsplit

    try:
        source = json.loads(contents(record) or b"")
        if source["dir_info"]["editable"] and source["url"].startswith("file:"):
            yield unquote(urlsplit(source["url"]).path)
    except (ValueError, LookupError, TypeError, AttributeError):
        return


class Guard:
    """A finder for sys.meta_path, which asks those that come after it."""

    def __init__(self, own: str, origin: str, ignored: "Sequence[str]") -> None:
        self.own = os.path.realpath(own)
        self.ignored = [os.path.join(origin, path) for path in ignored]
        # A shared file system is slow to resolve each part of each path.
        self.real_folders = {"/": "/"}
        clones = map(os.path.realpath, editable_clones(project_name(own)))
        self.others = [origin, *(clone for clone in clones if not is_within(clone, origin))]

    def resolved(self, path: str) -> str:
        folder, name = os.path.split(os.path.abspath(path))
        if folder not in self.real_folders:
            self.real_folders[folder] = os.path.realpath(folder)
        return os.path.realpath(path) if os.path.islink(path) else os.path.join(self.real_folders[folder], name)

    def counterpart(self, path: str) -> "str | None":
        """Where the commit has, or would have, this path of another tree. None if the path is fit to use."""
        if is_installed(path) and not os.path.islink(path) and not os.path.islink(os.path.dirname(path)):
            return None
        real = self.resolved(path)
        if is_within(real, self.own) or is_installed(real):
            return None
        tree = next((tree for tree in self.others if is_within(real, tree)), None)
        if tree is None or any(is_within(real, folder) for folder in self.ignored):
            return None
        # An interpreter may be kept in the tree, with its standard library.
        if is_within(real, os.path.dirname(self.resolved(os.__file__))):
            return None
        own = self.own + real[len(tree) :]
        return None if os.path.realpath(own) == real else own  # It is linked.

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        later = sys.meta_path[sys.meta_path.index(self) + 1 :] if self in sys.meta_path else []
        for finder in later:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                return self.own_spec(spec)
        return None

    def own_spec(self, spec: "ModuleSpec") -> "ModuleSpec | None":
        if not spec.has_location or spec.origin is None:  # It is built in, or a namespace package.
            folders = list(spec.submodule_search_locations or [])
            if any(map(self.counterpart, folders)):
                spec.submodule_search_locations = [self.counterpart(folder) or folder for folder in folders]
            return spec
        own = self.counterpart(spec.origin)
        if own is None:
            return spec
        from importlib.util import spec_from_file_location

        # Between two commits a module may have become a package.
        stem = os.path.dirname(own) if os.path.basename(own) == "__init__.py" else os.path.splitext(own)[0]
        for file in (own, os.path.join(stem, "__init__.py"), stem + ".py"):
            if os.path.isfile(file):
                return spec_from_file_location(spec.name, file)
        message = f"No module named {spec.name!r} in this commit, and {spec.origin} is not this commit's"
        raise ModuleNotFoundError(message, name=spec.name)

    def differs(self, path: str) -> bool:
        """Whether this file, or the Python under this folder, is another tree's and unlike the commit's."""
        own = self.counterpart(path)
        if own is None:
            return False
        if not os.path.isdir(path):
            return contents(path) != contents(own)
        names = {*names_in(path), *names_in(own)}
        inner = [os.path.join(path, name) for name in names if name.endswith(".py") or name.isidentifier()]
        return any(
            self.differs(one)
            for one in inner
            if one.endswith(".py") or (os.path.isdir(one) and not os.path.islink(one))
        )

    def install(self) -> None:
        sys.path[:] = [(folder and self.counterpart(folder)) or folder for folder in sys.path]
        sys.meta_path.insert(0, self)

    def first_leak(self) -> "str | None":
        """Code that this Python, left to itself, would import in place of the commit's."""
        from importlib.util import find_spec

        folders = [*filter(self.counterpart, sys.path), *self.others, *(tree + "/src" for tree in self.others)]
        names = {os.path.splitext(name)[0] for folder in folders for name in names_in(folder)}
        for name, module in list(sys.modules.items()):
            names.update(getattr(module, "MAPPING", ()) if name.startswith("__editable__") else ())
        for name in sorted(filter(str.isidentifier, names - set(sys.modules))):
            spec = find_spec(name)
            # Any folder is a namespace package, so one that is found says nothing of what the job imports.
            if spec is not None and spec.has_location and spec.origin:
                place = os.path.dirname(spec.origin) if spec.submodule_search_locations else spec.origin
                if self.differs(place) or self.differs(spec.origin):
                    return place
        return None


def run_next_sitecustomize() -> None:
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)


def start(own: bytes, origin: bytes, ignored: "Sequence[bytes]") -> None:
    guard = Guard(os.fsdecode(own), os.fsdecode(origin), [os.fsdecode(path) for path in ignored])
    if "__file__" not in globals():  # It has been put before another program's text.
        guard.install()
        return
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.realpath(folder) != os.path.realpath(here)]
    if __name__ == "__main__":  # See agent/environment/import_check.cpp.
        script, *first_folders = sys.argv[1:]
        sys.path[:0] = first_folders
        leak = script if os.path.isfile(script) and guard.differs(script) else guard.first_leak()
        sys.stdout.buffer.write(b"\0" + os.fsencode(leak or "") + b"\0")
        return
    script = getattr(sys, "argv", [""])[0]
    if os.path.isfile(script) and guard.differs(script):
        os.write(
            2, os.fsencode(f"ImportError: {script} is not this commit's: name it by a path within the job's tree\n")
        )
        os._exit(1)
    guard.install()
    run_next_sitecustomize()
