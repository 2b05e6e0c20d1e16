"""A program's completions for bash, zsh and fish.

Each script first finds the command that is being typed: it takes every word that continues a command's name.
"""

import re
from shlex import quote

from command_tree import Command, Option


def path_of(command: Command) -> str:
    return " ".join(command.words)


def function_name(program: Command) -> str:
    return "_" + program.words[0].replace("-", "_")


def path_pattern(program: Command) -> str:
    return " | ".join(quote(path_of(command)) for command in program.walk())


def bash_case(command: Command) -> str:
    arms = [f"{'|'.join(flag.names)}) words={quote(' '.join(flag.choices))} ;;" for flag in command.flags if flag.value]
    flags = " ".join(name for flag in command.flags for name in flag.names)
    arms.append(f"*) [[ $2 == -* ]] && words={quote(flags)} || words={quote(' '.join(command.next_words))} ;;")
    return f"    {quote(path_of(command))}) case $3 in\n" + "".join(f"      {arm}\n" for arm in arms) + "    esac ;;\n"


def bash(program: Command) -> str:
    return f"""{function_name(program)}() {{
  local path={program.words[0]} word words
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case "$path $word" in {path_pattern(program)}) path+=" $word" ;; esac
  done
  case $path in
{"".join(map(bash_case, program.walk()))}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F {function_name(program)} {program.words[0]}
"""


def zsh_case(command: Command) -> str:
    def described(entries: list[tuple[str, str]]) -> str:
        return " ".join(quote(name + ":" + description.replace("\\", "\\\\")) for name, description in entries)

    def offer(flag: Option) -> str:
        return f"compadd -- {' '.join(flag.choices)}" if flag.choices else "_files" if flag.takes_a_path else ":"

    arms = [f"{'|'.join(flag.names)}) {offer(flag)}; return ;;" for flag in command.flags if flag.value]
    flags = [(name, flag.description) for flag in command.flags for name in flag.names]
    summaries = {one.words[-1]: one.summary for one in command.commands}
    following = [(word, summaries.get(word, "")) for word in command.next_words]
    return (
        f"  {quote(path_of(command))})\n    case $words[CURRENT-1] in\n"
        + "".join(f"      {arm}\n" for arm in arms)
        + f"    esac\n    flags=({described(flags)})\n    following=({described(following)}) ;;\n"
    )


def zsh(program: Command) -> str:
    return f"""#compdef {program.words[0]}

local typed={program.words[0]} word
local -a flags following
for word in $words[2,CURRENT-1]; do
  case "$typed $word" in {path_pattern(program)}) typed+=" $word" ;; esac
done
case $typed in
{"".join(map(zsh_case, program.walk()))}esac
if [[ $PREFIX == -* ]]; then
  _describe flag flags
elif (( $#following )); then
  _describe command following
else
  _files
fi
"""


def fish_quote(text: str) -> str:
    return "'" + re.sub(r"(['\\])", r"\\\1", text) + "'"


def fish_flag(flag: Option) -> str:
    words = [f"-l {name[2:]}" if name.startswith("--") else f"-s {name[1:]}" for name in flag.names]
    if flag.value:
        words.append("-r -F" if flag.takes_a_path else "-x")
    if flag.choices:
        words.append(f"-a {fish_quote(' '.join(flag.choices))}")
    return " ".join([*words, "-d", fish_quote(flag.description)])


def fish(program: Command) -> str:
    is_at = f"_{function_name(program)}_is_at"
    lines = [
        f"function {is_at}",
        f"    set -l typed {program.words[0]}",
        "    for word in (commandline -opc)[2..]",
        f'        contains -- "$typed $word" {" ".join(fish_quote(path_of(one)) for one in program.walk())}',
        '        and set typed "$typed $word"',
        "    end",
        '    test "$typed" = "$argv"',
        "end",
    ]
    for command in program.walk():
        start = f"complete -c {program.words[0]} -n '{is_at} {path_of(command)}'"
        summaries = {one.words[-1]: one.summary for one in command.commands}
        lines += [f"{start} -f -a {word} -d {fish_quote(summaries.get(word, ''))}" for word in command.next_words]
        lines += [f"{start} {fish_flag(flag)}" for flag in command.flags]
    return "\n".join(lines) + "\n"
