"""Before and after."""

import signal

import pytest
from harness import by_name, contents, refusal
from training import add_job, commit_with, turn


def test_two_pipelines_give_each_job_an_outcome(project):
    changes = {
        "broken": ({}, {"lacks": "gone", "steps": 4}),
        "regressed": ({}, {"mem": 53, "loss": 2.5}),
        "fails_differently": ({"lacks": "one"}, {"lacks": "other"}),
        "still_failing": ({"lacks": "one"}, {"lacks": "one"}),
        "fixed": ({"lacks": "one"}, {}),
        "improved": ({}, {"mem": 40}),
        "same": ({}, {"tps": 990}),
    }
    for side in (0, 1):
        for name, knobs in changes.items():
            add_job(project, name)
            turn(project, name, **knobs[side])
        project.commit()
        project.run()
    assert {name: job["outcome"] for name, job in by_name(project.json("diff", 1, 2)).items()} == {
        name: name for name in changes
    }
    done = project.call("diff", 1, 2)
    assert done.returncode == 1
    for said in ("fails after step 3 with import error", "50 → 53 (+6.0%)", "largest loss difference is 0.5"):
        assert said in done.stdout
    assert project.call("diff", 1, 2, "--job", "fixed").returncode == 0
    assert "no job" in refusal(project.call("diff", 1, 2, "--job", "none"))


def test_a_verdict_agrees_with_its_figure_and_none_is_given_inside_the_noise(project):
    add_job(project, "noisy")
    add_job(project, "steady")
    speeds = [1000, 830, 1100, 900, 1150, 870, 1050]
    for night, speed in enumerate(speeds, 1):
        turn(project, "steady", tps=830 if night == len(speeds) else 1000)
        commit_with(project, "noisy", tps=speed)
        assert project.run()["noisy"]["status"] == "passed"
    pairs = [by_name(project.json("diff", night, night + 1)) for night in range(1, len(speeds))]
    assert {jobs["noisy"]["outcome"] for jobs in pairs} == {"within_noise"}
    assert [jobs["steady"]["outcome"] for jobs in pairs] == ["same"] * 5 + ["regressed"]
    steady = pairs[-1]["steady"]
    assert steady["findings"][0]["measured"] == steady["after"]["metrics"]["tps"] == 830
    assert project.call("diff", 1, 2).returncode == 0


def test_two_revisions_are_held_to_each_other_and_not_to_the_branchs_baseline(project):
    add_job(project, "a")
    slow = commit_with(project, "a", tps=100)
    slower = commit_with(project, "a", tps=50)
    commit_with(project, "a")
    project.run()
    assert [project.json("diff", slow, end, "--job", "a")["jobs"][0]["outcome"] for end in (slower, "HEAD")] == [
        "regressed",
        "improved",
    ]


def test_two_revisions_are_both_run_and_stay_out_of_the_history(project):
    add_job(project, "a")
    add_job(project, "other")
    project.commit()
    project.git("switch", "--create", "mine")
    commit_with(project, "a", tps=1200, mem=45)
    before = contents(project.tree)
    done = project.call("diff", "main", "mine", "--job", "a", "--format", "markdown")
    assert done.returncode == 0
    assert "50 → 45 (-10%)" in done.stdout
    assert "1000 → 1200 (+20%)" in done.stdout
    assert contents(project.tree) == before
    assert list(by_name(project.json("show", "last"))) == ["a"]
    assert project.json("history", "last", "a")["metrics"] == {}


@pytest.mark.parametrize("signals", [[signal.SIGINT], [signal.SIGINT, signal.SIGTERM]])
def test_a_comparison_that_is_cut_short_does_not_pass(project, signals):
    project.recipe("a", "bash job.sh", launcher="node")
    project.write("job.sh", "true")
    base = project.commit()
    project.write("job.sh", """trap '' TERM; touch "$MARKS/began"; sleep 1000""")
    diff = project.start("diff", base, project.commit(), "--job", "a")
    project.await_marks(1)
    for one in signals:
        diff.send_signal(one)
    assert project.finish(diff).returncode == 1


def test_what_main_has_fixed_and_a_release_has_not_comes_with_the_commit_to_pick(project):
    project.set_scope(bisect={"gpu_hours": 10, "fixes": True})
    add_job(project, "a")
    commit_with(project, "a", lacks="gone")
    project.git("branch", "r1.0")
    project.run()
    project.commit("Before")
    fix = commit_with(project, "a", "Bring it back")
    project.commit("After")
    project.run()
    project.git("switch", "r1.0")
    project.run()
    (backport,) = project.json("diff", "main", "r1.0")["backports"]
    assert (backport["fixed_on"], backport["red_on"], backport["jobs"]) == ("main", "r1.0", ["a"])
    assert f"Cherry-pick {fix[:8]} Bring it back" in project.call("diff", "main", "r1.0").stdout


def test_a_recipe_that_has_moved_or_is_new_is_still_run(project):
    add_job(project, "a")
    base = project.commit()
    project.git("switch", "--create", "mine")
    project.set_scope(recipes=["recipes/**/*.yaml"])
    (project.tree / "recipes/deep").mkdir()
    project.git("mv", "recipes/a.yaml", "recipes/deep")
    add_job(project, "new")
    turn(project, "new", lacks="gone")
    commit_with(project, "a", mem=100)
    project.git("switch", "main")
    project.write("uncommitted", "")
    assert [job["outcome"] for job in project.json("diff", base, "mine", "--job", "a")["jobs"]] == ["regressed"]
    done = project.call("diff", base, "mine", "--job", "new")
    assert (done.returncode, "uncommitted changes are in neither run" in done.stderr) == (1, True)


def test_a_branch_stands_for_its_night_and_a_fix_is_known_that_main_never_needed(project):
    add_job(project, "a")
    add_job(project, "b")
    commit_with(project, "a", lacks="gone")
    project.git("branch", "r1.0")
    fix = commit_with(project, "a")
    project.run()
    project.git("switch", "r1.0")
    project.run()
    project.run("--job", "b")
    assert project.call("diff", "main", "r1.0").returncode == 1
    project.call("bisect", "--job", "a", "--good", "main")
    assert [one["incident"]["fixed_by"]["candidate"] for one in project.json("diff", "main", "r1.0")["backports"]] == [
        fix
    ]

    project.git("merge", "main")
    commit_with(project, "a", lacks="gone")
    project.run()
    assert project.json("diff", "main", "r1.0")["backports"] == []


def test_the_command_that_finds_a_fix_names_its_scope(project):
    project.write("meshci.yaml", (project.tree / "meshci.yaml").read_text().replace("nightly", "release"))
    add_job(project, "a")
    commit_with(project, "a", lacks="gone")
    project.git("branch", "r1.0")
    project.run("--scope", "release")
    commit_with(project, "a")
    project.run("--scope", "release")
    project.git("switch", "r1.0")
    project.run("--scope", "release")
    assert "meshci bisect --scope release --job a " in project.call("diff", "main", "r1.0").stdout
