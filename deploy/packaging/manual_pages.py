"""One command as a manual page, in the man(7) language."""

from command_tree import Command, Option


def plain(text: str) -> str:
    escapes = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga"}
    escaped = "".join(escapes.get(letter, letter) for letter in text)
    # A line that starts with a dot would be a request.
    return "\n".join(r"\&" + line if line.startswith(".") else line for line in escaped.splitlines())


def page_name(command: Command) -> str:
    return "-".join(command.words)


def reference(command: Command) -> str:
    return rf"\fB{plain(page_name(command))}\fR(1)"


def entry(option: Option, is_flag: bool) -> list[str]:
    head = ", ".join(rf"\fB{plain(name)}\fR" for name in option.names)
    if option.choices or (is_flag and option.value):
        head += rf" \fI{plain(option.value)}\fR"
    return [".TP", head + " (required)" * option.is_required, plain(option.description)]


def manual_page(command: Command, program: Command, version: str, date: str) -> str:
    name = page_name(command)
    lines = [f'.TH {name.upper()} 1 {date} "meshci {version}" "meshci manual"']
    lines += [".SH NAME", rf"{plain(name)} \- {plain(command.summary.removesuffix('.'))}"]
    lines += [".SH SYNOPSIS", rf"\fB{plain(' '.join(command.words))}\fR {plain(command.usage)}"]
    if command.notes:
        lines += [".SH DESCRIPTION", "\n.PP\n".join(map(plain, command.notes))]
    if command.commands:
        lines.append(".SH COMMANDS")
        for one in command.commands:
            lines += [".TP", reference(one), plain(one.summary)]
    if command.arguments:
        lines += [".SH ARGUMENTS", *(line for one in command.arguments for line in entry(one, is_flag=False))]
    for heading, flags in command.groups.items():
        lines += [f".SH {plain(heading.upper())}", *(line for one in flags for line in entry(one, is_flag=True))]
    if command.example:
        lines += [".SH EXAMPLE", ".nf", plain(command.example), ".fi"]
    if command is not program:
        lines += [".SH SEE ALSO", reference(program)]
    return "\n".join(filter(None, lines)) + "\n"
