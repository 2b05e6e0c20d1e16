"""`meshci changepoints` on a history that was kept in a spreadsheet."""

import datetime

import pytest
from harness import refusal


def history():
    """Throughput falls on night 20, which has no value. Memory jumps on the last night, and the duration creeps."""
    rows = [["time", "commit", "tps", "mem", "duration", "loss", "note"]]
    for night in range(40):
        day = datetime.date(2026, 1, 1) + datetime.timedelta(night)
        tps = "" if night == 20 else (815.5 if night < 20 else 770.5) + night % 3 - 1
        loss = 9.5 if night == 7 else 2.25
        rows.append([day, 1_000_000 + night, tps, 64.5 if night == 39 else 61.25, 600 + 2 * night, loss, "ok"])
    return [list(map(str, row)) for row in rows]


def saved(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


FORMS = {
    "plain": lambda rows: saved(rows).encode(),
    "German": lambda rows: ("Nächte;;\n\n" + saved(rows, ";").replace(".", ",")).replace("\n", "\r\n").encode(),
    "BOM": lambda rows: saved(rows).encode("utf-8-sig"),
    "UTF-16": lambda rows: saved(rows, "\t").encode("utf-16"),
    "newest first": lambda rows: saved(rows[:1] + rows[:0:-1]).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_it_lists_each_kind_apart(project, form):
    (project.tree / "h.csv").write_bytes(FORMS[form](history()))
    found = project.json("changepoints", "h.csv")
    (step,) = found["metrics"].pop("tps")
    assert found["metrics"] == {"mem": [], "duration": [], "loss": []}
    assert (step["index"], step["before"], step["after"], step["time"]) == (21, 815.5, 770.5, "2026-01-22")
    assert step["relative"] == pytest.approx(-45 / 815.5)
    assert step["commits"] == {"from": "1000019", "to": "1000021"}
    assert {name: [one["index"] for one in each] for name, each in found["suspects"].items()} == {"mem": [39]}
    assert [(one["index"], one["last"]) for one in found["drifts"]["duration"]] == [(0, 39)]
    assert found["other_columns"] == ["note"]
    assert not project.state.exists()


def test_the_text_gives_size_time_and_commits_from_a_pipe(project):
    project.write("h.csv", saved(history()))
    with (project.tree / "h.csv").open() as piped:
        done = project.call("changepoints", "-", stdin=piped)
    assert (done.returncode, done.stderr) == (0, "")
    confirmed, suspects, drifts, summary = (" ".join(part.split()) for part in done.stdout.split("\n\n"))
    assert confirmed.endswith("tps -5.5% 815.5 770.5 2026-01-22 1000019..1000021")
    assert "mem +5.3%" in suspects
    assert "duration +13.0% 600 678 2026-01-01 to 2026-02-09" in drifts
    assert summary == "3 of 4 metrics moved, over 40 rows. Not read as metrics: note."


def test_an_ambiguous_number_needs_the_option(project):
    project.write("h.csv", saved([["time", "tps"], *([str(n), "1,250" if n < 5 else "1,100"] for n in range(9))], ";"))
    error = refusal(project.call("changepoints", "h.csv"))
    assert "h.csv:2: error: '1,250'" in error
    assert "--decimal comma" in error
    assert project.json("changepoints", "h.csv", "--decimal", "comma")["metrics"]["tps"][0]["after"] == 1.1


def test_a_word_among_numbers_is_a_warning(project):
    project.write("h.csv", "time,tps\n1,5\n2,failed\n3,5\n")
    done = project.call("changepoints", "h.csv")
    assert done.returncode == 0
    assert "h.csv:3: warning: 'failed' in column 'tps'" in done.stderr


@pytest.mark.parametrize("words", [[], ["absent.csv"], ["."], ["a.csv", "b.csv"], ["-", "--decimal", "dot"]])
def test_bad_usage_is_refused(project, words):
    refusal(project.call("changepoints", *words))
