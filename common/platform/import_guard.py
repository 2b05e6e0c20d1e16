"""Keeps a Python's imports to the commit that is being run.

PYTHONPATH, a .pth file, an editable install's finder or a link can each lead to the user's own tree, whose code is
today's. So the answer of every finder is looked at, and a file of that tree is replaced by the commit's.

An installed copy of the project has compiled parts that the tree lacks, so it cannot be replaced in that way.
It is refused where it differs from the commit.

This runs in every Python of a job, as part of agent/python/meshci_hook. It must start quickly, and work from Python 3.6
on. It stands alone, since planning and the agent's check also run it. platform/import_guard.cpp sets TREES.
"""

import os
import sys

TYPE_CHECKING = False  # To import typing takes longer than all of this.
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

TREES: "tuple[bytes, bytes, Sequence[bytes]]"  # The job's, the user's, and what git ignores in the user's.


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


def installs_of(name: str) -> "Iterator[str]":
    """The records that installers have left of the project, in this Python's folders of packages."""
    for folder in filter(is_installed, sys.path if name else []):
        for entry in names_in(folder):
            stem, kind = os.path.splitext(entry)
            if kind == ".dist-info":
                stem = stem.partition("-")[0]
            if kind in (".dist-info", ".egg-link") and normalised(stem) == name:
                yield os.path.join(folder, entry)


def source_of(install: str) -> "tuple[str, bool]":
    """The folder from which it was installed, or "", and whether that was in editable mode."""
    if install.endswith(".egg-link"):
        return os.path.realpath(os.path.join("/", *lines_of(install)[:2])), True
    record = contents(os.path.join(install, "direct_url.json")) or b""
    if b"file:" not in record:
        return "", False
    import json
    from urllib.parse import unquote, urlsplit

    try:
        source = json.loads(record)
        folder = os.path.realpath(unquote(urlsplit(source["url"]).path))
        return folder, bool(source.get("dir_info", {}).get("editable"))
    except (ValueError, LookupError, TypeError, AttributeError):
        return "", False


def copied_files(install: str, own: str) -> "Iterator[tuple[str, str]]":
    """Each Python file of an installed copy, and where the commit has it or would have it."""
    roots: dict[str, str | None] = {}
    for line in lines_of(os.path.join(install, "RECORD")):
        file = line.partition(",")[0]
        top = file.partition("/")[0]
        if not file.endswith(".py") or top in ("", ".."):
            continue
        if top not in roots:
            roots[top] = next((root for root in (own + "/src", own) if os.path.exists(f"{root}/{top}")), None)
        if roots[top] is not None:
            yield f"{os.path.dirname(install)}/{file}", f"{roots[top]}/{file}"


class Guard:
    """A finder for sys.meta_path, which asks those that come after it."""

    def __init__(self, own: str, origin: str, ignored: "Sequence[str]") -> None:
        self.own = os.path.realpath(own)
        self.ignored = [os.path.join(origin, path) for path in ignored]
        # A shared file system is slow to resolve each part of each path.
        self.real_folders = {"/": "/"}
        self.others = [origin] if origin else []
        self.copies: dict[str, str] = {}
        self.on_installed_copy: Callable[[], None] = lambda: None
        for install in installs_of(project_name(own)):
            source, is_editable = source_of(install)
            if is_editable and not any(is_within(source, tree) for tree in self.others):
                self.others.append(source)  # Such as an image's /opt/Automodel.
            elif not is_editable and not is_within(source, self.own):
                self.copies.update(copied_files(install, self.own))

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
        if spec.origin in self.copies:
            self.on_installed_copy()
            if self.is_stale_copy(spec.origin):
                message = (
                    f"{spec.origin} is not this commit's code: install the project from the job's tree, or with -e"
                )
                raise ImportError(message, name=spec.name)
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

    def is_stale_copy(self, path: str) -> bool:
        own = contents(self.copies[path])
        # A build writes files such as _version.py, which no commit has.
        return "version" not in os.path.basename(path) if own is None else own != contents(path)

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
        names.update(os.path.splitext(file.partition("-packages/")[2].partition("/")[0])[0] for file in self.copies)
        for name, module in list(sys.modules.items()):
            names.update(getattr(module, "MAPPING", ()) if name.startswith("__editable__") else ())
        for name in sorted(filter(str.isidentifier, names - set(sys.modules))):
            spec = find_spec(name)
            # Any folder is a namespace package, so one that is found says nothing of what the job imports.
            if spec is not None and spec.has_location and spec.origin:
                place = os.path.dirname(spec.origin) if spec.submodule_search_locations else spec.origin
                copies = (file for file in self.copies if is_within(file, place))
                if self.differs(place) or self.differs(spec.origin) or any(map(self.is_stale_copy, copies)):
                    return place
        return None


def make_guard() -> Guard:
    own, origin, ignored = TREES  # noqa: F821
    return Guard(os.fsdecode(own), os.fsdecode(origin), [os.fsdecode(path) for path in ignored])


def answer(script: str, *first_folders: str) -> None:
    """Tells agent/environment/import_check.cpp which foreign code this Python would use, and which Python it is."""
    guard = make_guard()
    path = list(sys.path)
    sys.path[:0] = first_folders
    leak = script if os.path.isfile(script) and guard.differs(script) else guard.first_leak()
    parts = ["", leak or "", sys.version.split()[0], sys.prefix, *path, ""]
    sys.stdout.buffer.write(os.fsencode("\0".join(parts)))
