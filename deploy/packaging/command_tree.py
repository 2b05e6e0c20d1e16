"""A program's commands and options, read from the `--help` that CLI11 prints for each of them."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

COLUMN = 30  # Where CLI11 starts a description. After a longer name it starts there on the next line.


@dataclass
class Option:
    """A flag, or a positional argument."""

    names: list[str]
    value: str  # What to call its value. Empty if it takes none.
    choices: list[str]
    is_required: bool
    description: str

    @property
    def takes_a_path(self) -> bool:
        return self.value in ("FILE", "DIR", "PATH", "RECIPE")


@dataclass
class Command:
    words: list[str]
    summary: str
    usage: str  # What follows the words.
    arguments: list[Option] = field(default_factory=list)
    groups: dict[str, list[Option]] = field(default_factory=dict)  # The flags under each heading.
    commands: list["Command"] = field(default_factory=list)
    example: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def flags(self) -> list[Option]:
        return [flag for group in self.groups.values() for flag in group]

    @property
    def next_words(self) -> list[str]:
        """What can follow, beside flags and free text."""
        return [one.words[-1] for one in self.commands] + [word for one in self.arguments for word in one.choices]

    def walk(self) -> Iterator["Command"]:
        yield self
        for command in self.commands:
            yield from command.walk()


def rows_of(lines: list[str]) -> Iterator[tuple[str, str]]:
    indent = " " * COLUMN
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if line.startswith(indent):
            continue
        if following.startswith(indent):
            yield line.strip(), following.strip()
        elif line[COLUMN - 1 : COLUMN].strip():
            yield line.strip(), ""
        else:
            yield line[:COLUMN].strip(), line[COLUMN:].strip()


def option_of(head: str, description: str) -> Option:
    """From a head such as `--format TEXT:{text,github} REQUIRED Needs: --other`."""
    names, _, rest = re.sub(r" (Needs|Excludes): .*", "", head).partition(" ")
    kind = rest.replace("REQUIRED", "").strip().partition(" ")[0]
    value = re.sub(r"^(TEXT|INT|UINT|FLOAT):.*", r"\1", re.sub(r"^TEXT:(FILE|DIR)$", r"\1", kind))
    listed = re.search(r":\{(.*)\}", kind)
    choices = listed[1].split(",") if listed else kind.split("|") if "|" in kind else []
    return Option(
        re.sub(r"\{\w+\}", "", names).split(","), "|".join(choices) or value, choices, "REQUIRED" in rest, description
    )


def read_tree(program: Path, *words: str) -> Command:
    text = subprocess.check_output([program, *words, "--help"], text=True)
    head, *blocks = (block.splitlines() for block in re.split(r"\n{2,}", text.strip()))
    if not head[-1].startswith("Usage: "):
        raise ValueError(f"this version of CLI11 lays out its help in another way:\n{text}")
    command = Command([program.name, *words], " ".join(head[:-1]), head[-1][head[-1].index("[") :])
    for first, *rest in blocks:
        if first == "Subcommands:":
            command.commands = [read_tree(program, *words, name) for name, _ in rows_of(rest)]
        elif first == "Positionals:":
            command.arguments = [option_of(*row) for row in rows_of(rest)]
        elif first.endswith(":") and rest and rest[0].startswith("  -"):
            command.groups[first.removesuffix(":")] = [option_of(*row) for row in rows_of(rest)]
        elif first.startswith("Example: "):
            command.example = "\n".join([first.removeprefix("Example: "), *rest])
        else:
            command.notes.append(" ".join([first, *rest]))
    return command
