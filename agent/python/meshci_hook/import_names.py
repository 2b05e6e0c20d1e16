"""Records the names that were imported or tried, which a new file of the tree could come to answer."""

import sys

from .faults import harmless
from .records import write_once


class FirstFinder:
    @staticmethod
    @harmless
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if "." not in name:
            write_once("sought", name)


class LastFinder:
    """It is asked only for what no other finder has."""

    @staticmethod
    @harmless
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        write_once("sought", name)


def start() -> None:
    write_once("sought", *(name for name in sys.modules if "." not in name))
    sys.meta_path.insert(0, FirstFinder())
    sys.meta_path.append(LastFinder())
