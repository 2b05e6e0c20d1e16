"""The way into a job: ci-agent puts this file's folder first on PYTHONPATH. Even Python 2 must be able to run it."""

import os
import sys

# Where one job of meshci's runs inside another, the inner one's package has already started.
is_first = sys.version_info >= (3, 6) and "meshci_hook" not in sys.modules
if is_first:
    # Many images turn bytecode off. To compile the package at every start would double its cost.
    dont_write_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, False
    try:
        import meshci_hook
    except Exception:
        is_first = False
    sys.dont_write_bytecode = dont_write_bytecode
if is_first:
    meshci_hook.start()

# This file hides any other of its name, so it runs the next one. The folder then returns to the search path, from which
# PyTorch's compiler makes its workers' PYTHONPATH.
here = os.path.dirname(__file__)
places = [place for place, folder in enumerate(sys.path) if folder == here]
this = sys.modules.pop("sitecustomize")
sys.path[:] = [folder for folder in sys.path if folder != here]
try:
    if places:
        __import__("sitecustomize")
except ImportError as error:
    if getattr(error, "name", "sitecustomize") != "sitecustomize":
        raise
finally:
    sys.modules.setdefault("sitecustomize", this)
    sys.path.insert(places[0] if places else 0, here)
    if is_first:
        meshci_hook.describe_interpreter()
