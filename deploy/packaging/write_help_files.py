"""Writes the programs' manual pages and shell completions under a `share` folder, and lists them for CMake.

Usage: write_help_files.py SHARE VERSION PROGRAM...
"""

import gzip
import os
import sys
import time
from pathlib import Path

import completions
from command_tree import read_tree
from manual_pages import manual_page, page_name


def files_of(path: Path, version: str) -> dict[str, bytes]:
    program = read_tree(path)
    made_at = int(os.environ.get("SOURCE_DATE_EPOCH") or path.stat().st_mtime)
    date = time.strftime("%Y-%m-%d", time.gmtime(made_at))
    files = {
        f"bash-completion/completions/{path.name}": completions.bash(program).encode(),
        f"zsh/vendor-completions/_{path.name}": completions.zsh(program).encode(),
        f"fish/vendor_completions.d/{path.name}.fish": completions.fish(program).encode(),
    }
    for command in program.walk():
        page = manual_page(command, program, version, date)
        files[f"man/man1/{page_name(command)}.1.gz"] = gzip.compress(page.encode(), mtime=0)
    return files


def main() -> None:
    share, version, *programs = sys.argv[1:]
    os.umask(0o022)
    files = {name: text for program in programs for name, text in files_of(Path(program), version).items()}
    for name, text in files.items():
        Path(share, name).parent.mkdir(parents=True, exist_ok=True)
        Path(share, name).write_bytes(text)
    print(*files, sep=";", end="")


if __name__ == "__main__":
    main()
