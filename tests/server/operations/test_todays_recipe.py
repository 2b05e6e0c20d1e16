"""A reproducer that is newer than the commits at which it is run."""

from harness import refusal

CHECK = 'test "$(cat library)" != broken || exec python3 -c "import gone"\n'


def history(project):
    """The library breaks in the third of four commits. Only then is a recipe written that shows it."""
    project.recipe("other", "true")
    commits = []
    for state in ("fine", "fine too", "broken", "broken"):
        project.write("library", state)
        commits.append(project.commit(state))
    project.write("repro/check.sh", CHECK)
    project.recipe("repro", "sh repro/check.sh library", launcher="node")
    return commits


def test_bisect_takes_it_where_the_older_end_lacks_the_job(project):
    commits = history(project)
    words = ("bisect", "--job", "repro", "--good", commits[0])
    found = project.json(*words)
    assert found["culprit"] == commits[2]
    assert "today's, at every commit" in project.call("bisections", 1).stdout

    project.commit("Add a reproducer")
    assert project.json(*words)["culprit"] == commits[2]


def test_a_bisection_keeps_the_recipe_that_it_began_with(project):
    commits = history(project)
    stopped = project.json("bisect", "--job", "repro", "--good", commits[0], "--gpu-hours", 0.001)
    assert stopped["status"] == "over_budget"
    project.git("clean", "-fd")
    assert project.json("bisect", "--resume", 1, "--gpu-hours", 99)["culprit"] == commits[2]


def test_it_replaces_each_commits_own_only_when_asked_and_shares_no_result_with_it(project):
    commits = history(project)
    project.recipe("other", "sh repro/check.sh", launcher="node")
    words = ("bisect", "--job", "other", "--good", commits[0])
    assert project.json(*words, "--todays-recipe")["culprit"] == commits[2]
    own = project.json(*words)
    assert (own["status"], own["reused"]) == ("inconclusive", 0)


def test_diff_takes_it_when_asked_or_when_neither_revision_has_the_job(project):
    commits = history(project)

    def outcome(*words):
        (job,) = project.json("diff", *words, "--job", "repro")["jobs"]
        return job["before"] and job["before"]["status"], job["outcome"]

    assert outcome(commits[0], commits[3]) == ("passed", "broken")
    project.commit("Add a reproducer")
    assert outcome(commits[0], "HEAD") == (None, "broken")
    assert "--todays-recipe runs it there too" in project.call("diff", commits[0], "HEAD", "--job", "repro").stderr
    assert outcome(commits[0], "HEAD", "--todays-recipe") == ("passed", "broken")
    project.git("rm", "recipes/repro.yaml")
    assert "no job" in refusal(project.call("diff", commits[0], "HEAD", "--job", "repro", "--todays-recipe"))


def test_nothing_is_written_through_a_link_of_an_old_commit(project):
    elsewhere = project.marks.parent / "elsewhere"
    elsewhere.mkdir()
    (project.tree / "repro").symlink_to(elsewhere)
    project.recipe("other", "true")
    old = project.commit()
    (project.tree / "repro").unlink()
    commits = history(project)
    project.call("diff", old, commits[0], "--job", "repro")
    assert list(elsewhere.iterdir()) == []


def test_a_linked_folder_stays_whole_when_the_recipe_names_a_file_in_it(project):
    project.write("meshci.yaml", (project.tree / "meshci.yaml").read_text().replace("{", '{"link": ["data"],', 1))
    project.write(".gitignore", "data")
    commits = history(project)
    for name in "ab":
        project.write(f"data/{name}", name)
    project.recipe("repro", "cat data/a && cd data && cat b", launcher="node")
    assert project.json("diff", *commits[:2], "--job", "repro")["jobs"][0]["outcome"] == "same"


def test_a_python_file_that_a_commit_has_is_not_replaced_unasked(project):
    project.write("meshci.yaml", "format: torchtitan\nscopes: {nightly: {recipes: registry.py}}\nclusters: {c: {}}")
    project.write("run_train.sh", "#!/bin/sh\n! grep broken registry.py")
    (project.tree / "run_train.sh").chmod(0o755)
    source = "from types import SimpleNamespace as Bag\ndef base():\n    return Bag(parallelism=Bag(a=1))\n"
    project.write("registry.py", source)
    good = project.commit()
    project.write("registry.py", source + "# broken\ndef repro():\n    return base()\n")
    project.commit()
    assert "has no job repro" in project.json("bisect", "--job", "repro", "--good", good)["message"]
