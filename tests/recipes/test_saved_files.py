"""Files as people save them, and as PyYAML reads them."""

import random

import pytest
import yaml

PLAIN = 'distributed:\n  ep_size: 4\nci:\n  command: "true"\n  nodes: 2\n  time: "01:30:00"\n'
SAME = {
    "CRLF": PLAIN.replace("\n", "\r\n").encode(),
    "CR": PLAIN.replace("\n", "\r").encode(),
    "a BOM": PLAIN.encode("utf-8-sig"),
    "UTF-16": PLAIN.encode("utf-16"),
    "UTF-32": PLAIN.encode("utf-32"),
    "a tab on an empty line": (PLAIN + "\t\n\t# note\n").encode(),
    "a tab after a colon": PLAIN.replace("nodes: ", "nodes:\t").encode(),
    "a merge": ("base: &b {nodes: 2}\n" + PLAIN.replace("nodes: 2", "<<: *b")).encode(),
    "a quoted count": PLAIN.replace("2", '"2"').encode(),
    **{time: PLAIN.replace('"01:30:00"', time).encode() for time in ("1:30:00", "90:00", "0-1:30", "0-01:30:00")},
}


def test_each_way_of_saving_gives_the_same_plan(project):
    path = project.tree / "recipes/a recipé.yaml"
    path.write_text(PLAIN)
    plan = project.json("plan")
    assert (plan["jobs"][0]["status"], plan["jobs"][0]["time_limit_s"]) == ("ready", 5400)
    for name, text in SAME.items():
        path.write_bytes(text)
        assert project.json("plan") == plan, name


def test_a_byte_that_does_not_decode_is_an_error_at_its_line(project):
    (project.tree / "recipes/a.yaml").write_bytes((PLAIN + "# José\n").encode("latin-1"))
    (problem,) = project.plan()["a"]["problems"]
    assert (problem["line"], problem["message"]) == (7, "this line is not UTF-8 text")


def assert_means_the_same(project, text):
    project.write("recipes/a.yaml", text)
    done = project.call("resolve", ".", "recipes/a.yaml")
    assert done.returncode == 0, done.stderr
    # repr tells 1 from True and 1.0, and takes NaN as itself.
    assert repr(yaml.safe_load(done.stdout)) == repr(yaml.safe_load(text))


@pytest.mark.parametrize(
    "text",
    [
        r'a: ["\x7f", "\_", "\N", "\L", "\e", "\t x ", "\U0001F600", "\uFEFF"]',
        '{1: a, "1": b, true: c, "true": d, null: e, "null": f, 2020-01-01: g, "2020-01-01": h}',
        "{!!str 1: a, 1: b, !!int '2': c}",
        "a: [!!str 5, !!float 5, !!str , !!null '', !!binary aGk=, ! 5]",
        "a: ['900', 900, 10:00:00, '10:00:00', 1e-3, 1.0e-3, 010, 0x1F, .nan, -.inf, no, 'no', ~, '~', '', none]",
        "a: |\n  x\n   y\n\nb: >-\n  x\n  y\nc: x\n  y\n\n  z\nd: |+\n  k\n\n",
        "x: &x {a: 1, b: [2]}\ny: {<<: *x, a: 3}\nz: {'<<': 1}\nx: again",
        "a: {}\nb: []\nc:\nd: [[], {}, [[1]]]\n'': e\n? " + "k" * 200 + "\n: v",
    ],
)
def test_a_resolved_file_means_the_same_to_pyyaml(project, text):
    assert_means_the_same(project, text)


@pytest.mark.parametrize("style", [None, '"', "'", "|", ">"])
def test_so_do_seeded_documents(project, style):
    pieces = [*" \t\n:#-?,[]{}&*!|>'\"%@`\\.~=é\x85\xa0\u2028\x7f😀", "1", "e3", "null", "yes", "0x", "<<", "---"]
    chance = random.Random(7)

    def scalar():
        text = "".join(chance.choices(pieces, k=chance.randrange(5)))
        return chance.choice([text, text, text, chance.random(), chance.randrange(-9, 99), True, None])

    document = {f"k{number}": {scalar(): [scalar(), {scalar(): scalar()}]} for number in range(500)}
    assert_means_the_same(project, yaml.safe_dump(document, default_style=style, sort_keys=False))


def test_json_has_the_types_that_the_job_sees(project):
    project.write(
        "recipes/a.yaml", "a: [-0x1F, 0b11, 010, 1_000, 1:30, 1:30.5, 1e-3, '1e-3', -.inf, .NaN, off, 2020-01-01]"
    )
    wanted = [-31, 3, 8, 1000, 90, 90.5, 0.001, "1e-3", "-Infinity", "NaN", False, "2020-01-01"]
    assert repr(project.json("resolve", ".", "recipes/a.yaml")) == repr({"a": wanted})
