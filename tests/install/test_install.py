"""What `cmake --install` and `cpack` lay down works with neither the checkout nor the build."""

import json
import os
import re
import shlex
import subprocess

import pytest
from command_tree import read_tree
from harness import BIN, PATIENCE_S, ROOT, by_name

BUILD = ROOT / "build/release"
PROGRAMS = ["meshci", "ci-agent", "meshci-probe"]

pytestmark = pytest.mark.release_only


def output(*words, **options):
    return subprocess.run(list(map(str, words)), check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a prefix")
    output("cmake", "--install", BUILD, "--prefix", folder)
    return folder


@pytest.fixture(scope="module")
def commands():
    return [command for name in PROGRAMS for command in read_tree(BIN / name).walk()]


def run_the_example(prefix, folder):
    """Where it may, with an empty folder mounted over the checkout."""
    hidden = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', ROOT]
    if subprocess.run([*hidden, "true"], capture_output=True, check=False).returncode != 0:
        hidden = []
    variables = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "HOME": folder, "CUDA_VISIBLE_DEVICES": ""}
    words = ["meshci", "run", prefix / "share/meshci/examples/toy", "--json"]
    jobs = by_name(json.loads(output(*hidden, *words, cwd=folder, env=variables)))
    assert (jobs["moe_ep8"]["status"], jobs["moe_down_bias"]["diagnosis"]["category"]) == ("passed", "parity")


def test_a_prefix_runs_the_examples_nightly(prefix, tmp_path):
    run_the_example(prefix, tmp_path)
    assert (prefix / "bin/meshci-probe-cuda").exists() == (BIN / "meshci-probe-cuda").exists()


def test_the_debian_package_runs_it_too_and_needs_no_cuda(prefix, tmp_path):
    output("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("meshci_*.deb")
    depends = output("dpkg-deb", "--field", package, "Depends")
    assert ("libsqlite3" in depends, [word for word in ("cuda", "cublas", "nccl") if word in depends]) == (True, [])
    assert {line.split()[1] for line in output("dpkg-deb", "--contents", package).splitlines()} == {"root/root"}
    output("dpkg-deb", "--extract", package, tmp_path / "root")
    usr = tmp_path / "root/usr"
    assert {path.relative_to(usr) for path in usr.rglob("*")} == {
        path.relative_to(prefix) for path in prefix.rglob("*")
    }
    run_the_example(usr, tmp_path)


def test_every_commands_help_has_an_example_with_its_own_flags(commands):
    assert {"meshci golden accept", "ci-agent check", "meshci-probe kl"} <= {" ".join(one.words) for one in commands}
    for command in commands:
        words = shlex.split(command.example)
        assert words[: len(command.words)] == command.words, f"{command.words} has no example of its own"
        shown = [one for one in command.walk() if words[: len(one.words)] == one.words][-1]
        known = {name for flag in shown.flags for name in flag.names}
        assert {word for word in words if word.startswith("--")} <= known, command.example


def test_every_command_has_a_sound_manual_page_with_all_the_words_of_its_flags(prefix, commands):
    pages = prefix / "share/man/man1"
    for command in commands:
        page = output(
            "mandoc", "-T", "ascii", "-W", "warning", "-O", "width=1000", pages / f"{'-'.join(command.words)}.1.gz"
        )
        text = " ".join(re.sub(".\b", "", page).split())
        # From the help itself, so that a flag which the reader of it lost would be missed here.
        helped = output(BIN / command.words[0], *command.words[1:], "--help")
        for wanted in [command.example, *re.findall(r"--[a-z-]+", helped), *(one.description for one in command.flags)]:
            assert wanted in text, command.words


def in_bash(share, line):
    script = """source "$0"; read -ra COMP_WORDS <<<"${1}_"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    "_${COMP_WORDS[0]//-/_}" "${COMP_WORDS[0]}" "${COMP_WORDS[-1]%_}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"
    """
    return output("bash", "-c", script, share / "bash-completion/completions" / line.split()[0], line).split()


def in_fish(share, line):
    script = 'set fish_complete_path $argv[1]; complete --do-complete "$argv[2]"'
    found = output("fish", "--no-config", "-c", script, share / "fish/vendor_completions.d", line)
    return [entry.partition("\t")[0] for entry in found.splitlines()]


def in_zsh(share, line):
    """zsh completes only at a terminal. The key that is pressed here inserts every match, and prints the line."""
    script = r"""zmodload zsh/zpty; zpty shell zsh -f -i
    zpty -w shell "fpath=(${(q)1} \$fpath); autoload -U compinit; compinit -u -D"
    zpty -w shell "zle -C every complete-word _generic; zstyle ':completion:every:*' completer _all_matches _complete"
    zpty -w shell "zstyle ':completion:every:*' insert true; bindkey '^T' every; bindkey '^A' beginning-of-line"
    zpty -w shell "$2"$'\C-T\C-A'"print -r GOT\$((1 + 1)) "$'\r'"print END\$((1 + 1))"
    zpty -r shell said '*END2*'; zpty -d shell; print -r -- ${${said##*GOT2 }%%$'\r'*}"""
    words = output("zsh", "-f", "-c", script, "zsh", share / "zsh/vendor-completions", line, timeout=PATIENCE_S).split()
    return words[line.count(" ") :]


@pytest.mark.parametrize("complete", [in_bash, in_fish, in_zsh])
def test_each_shell_completes_commands_flags_and_choices(prefix, complete, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", f"{prefix}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path))
    for line, wanted in {
        "meshci bis": ["bisect", "bisections"],
        "meshci --json quarantine li": ["lift", "list"],
        "meshci golden accept last --rea": ["--reason"],
        "meshci token create --role ": ["admin", "operator", "viewer"],
        "meshci queue pa": ["pause"],
        "meshci-probe train --backend c": ["cpu", "cuda"],
        "ci-agent check --dr": ["--drain"],
    }.items():
        assert sorted(complete(prefix / "share", line)) == wanted, line
