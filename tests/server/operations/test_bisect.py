"""`meshci bisect` on real repositories."""

import itertools
import shutil
import signal

import pytest
from harness import contents, refusal
from training import EVERY_THIRD, add_job, commit_with


def history(project, *knobs):
    """One commit for each dict of knobs."""
    add_job(project, "a", time="30:00")
    return [commit_with(project, "a", f"Step {number}", **one) for number, one in enumerate(knobs)]


def breaks_at(project, culprit, length=9):
    return history(project, *({"lacks": "gone"} if number >= culprit else {} for number in range(length)))


def words_for(commits, *more):
    return "bisect", "--job", "a", "--good", commits[0], "--bad", commits[-1], *more


def bisect(project, commits, *more):
    return project.json(*words_for(commits, *more))


def test_it_names_the_commit_and_leaves_a_dirty_checkout_alone(project):
    commits = breaks_at(project, 3)
    project.write("knobs/a", "exit 7\n")
    project.write("staged", "x")
    project.git("add", "staged")
    before = contents(project.tree)
    done = project.call(*words_for(commits))
    assert done.returncode == 0
    assert f"the first bad commit is {commits[3][:8]} Step 3 (test)" in done.stdout
    assert contents(project.tree) == before
    assert list((project.state / "exports").glob("[!.]*")) == []


def test_a_commit_that_is_broken_another_way_or_lacks_the_job_is_skipped(project):
    commits = history(project, {}, {"lacks": "other"})
    (project.tree / "recipes/a.yaml").rename(project.tree / "aside")
    commits.append(project.commit())
    (project.tree / "aside").rename(project.tree / "recipes/a.yaml")
    commits += [commit_with(project, "a", lacks=lacks) for lacks in ("other", "", "gone", "gone")]
    assert bisect(project, commits)["culprit"] == commits[5]

    hidden = history(project, {}, {"lacks": "other"}, {"lacks": "gone"})
    found = bisect(project, hidden)
    assert (found["status"], found["culprit"], found["suspects"]) == ("ambiguous", None, hidden[1:])
    assert project.call(*words_for(hidden)).returncode == 1


def test_the_culprit_may_be_on_a_merged_branch(project):
    (root,) = history(project, {})
    project.git("switch", "--create", "side")
    project.commit("Side")
    culprit = commit_with(project, "a", lacks="gone")
    project.commit("More side")
    project.git("switch", "main")
    good = project.commit("Main")
    project.commit("More main")
    project.git("merge", "side", "-m", "Merge")
    for start in (root, good):
        assert bisect(project, [start, "HEAD"], "--parallel", 3)["culprit"] == culprit


def test_a_submodule_is_taken_at_each_commits_own_version(project):
    history(project, {})
    project.write("knobs/a", ". lib/knobs")
    project.git("init", "lib")
    commits = []
    for number in range(4):
        project.write("lib/knobs", f"LACKS={'gone' if number >= 2 else ''}  # {number}")
        project.git("-C", "lib", "add", "--all")
        project.git("-C", "lib", "commit", "-m", "Change")
        commits.append(project.commit())
    (project.tree / "lib").rename(project.tree / "moved")
    project.write("knobs/a", ". moved/knobs")
    commits.append(project.commit())
    assert bisect(project, commits)["culprit"] == commits[2]


def test_it_follows_a_metric(project):
    commits = history(project, *({"mem": mem} for mem in (50, 50, 50.1, 53, 53, 53)))
    found = bisect(project, commits, "--metric", "peak_mem_gib")
    assert found["culprit"] == commits[3]
    assert [one["value"] for one in found["tested"] if one["candidate"] == commits[3]] == [53]
    assert bisect(project, commits, "--metric", "tps")["status"] == "inconclusive"


def test_it_finds_a_fix(project):
    commits = history(project, *({"lacks": lacks} for lacks in ("gone", "gone", "gone", "", "")))
    assert bisect(project, commits[::-1])["culprit"] == commits[3]


def test_it_finds_the_first_bad_value(project):
    history(project, {"lacks": "$([ ${VERSION#5.} -lt 10 ] || echo gone)"})
    found = project.json("bisect", "--job", "a", "--variable", "VERSION", "--values", "5.7,5.8,5.9,5.10,5.11")
    assert found["culprit"] == "5.10"


def test_stored_results_are_reused_and_its_own_runs_are_no_nights(project):
    # Each run starts Python, since only runs in one environment are reused.
    commits = history(project, *({"lacks": "gone" if number >= 3 else "sys"} for number in range(5)))
    for commit in (commits[0], commits[2], commits[4]):
        project.git("checkout", commit)
        project.run("--branch", "main")
    found = bisect(project, commits)
    # The good end, and five times each the culprit and its parent, whose stored run is from before the failure.
    assert (found["culprit"], found["runs"], found["reused"]) == (commits[3], 11, 3)
    assert bisect(project, commits)["runs"] == 0
    assert project.json("show", "last")["id"] == 3
    (incident,) = project.json("report")["new"]
    assert (incident["failures"], incident["culprit"]["candidate"]) == (1, commits[3])
    assert bisect(project, commits, "--fresh")["reused"] == 0


def test_a_flake_is_not_taken_for_the_failure(project):
    commits = history(project, *({"lacks": "luck" if number >= 6 else EVERY_THIRD} for number in range(8)))
    project.git("checkout", commits[0])
    assert [project.run()["a"]["status"] for _ in range(3)] == ["passed", "passed", "failed"]
    found = bisect(project, commits)
    assert found["culprit"] == commits[6]
    assert min(len(one["pipelines"]) for one in found["tested"] if one["standing"] == "bad") >= 3


def test_a_failure_that_comes_now_and_then_is_put_on_its_own_commit(project):
    # Each commit passes its first run, and then fails every other one.
    sometimes = '$(echo >>"$MARKS/{0}"; [ $(($(wc -l <"$MARKS/{0}") % 2)) = 1 ] || echo gone)'
    commits = history(project, {}, {}, *({"lacks": sometimes.format(number)} for number in range(2, 6)))
    done = project.call(*words_for(commits))
    assert f"the first bad commit is {commits[2][:8]}" in done.stdout
    tested = {one["candidate"]: one for one in project.json("bisections", 1)["tested"]}
    culprit, parent = tested[commits[2]], tested[commits[1]]
    assert min(culprit["bad_runs"], culprit["good_runs"], parent["good_runs"]) >= 7
    assert f"bad in {culprit['bad_runs']} of {len(culprit['pipelines'])}" in done.stdout


def test_it_stays_within_its_budget_and_goes_on_with_a_larger_one(project):
    commits = breaks_at(project, 3)
    found = bisect(project, commits, "--gpu-hours", 0.9)  # A run may take one GPU-hour.
    assert (found["status"], found["runs"]) == ("over_budget", 0)
    found = project.json("bisect", "--resume", found["id"], "--gpu-hours", 1.5, "--parallel", 4)
    assert (found["id"], found["culprit"]) == (1, commits[3])
    pipelines = sorted(project.json("list")["pipelines"], key=lambda one: one["id"])
    assert all(one["ended_at"] <= after["created_at"] for one, after in itertools.pairwise(pipelines))


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_it_tests_several_at_once_and_survives_a_restart(project, stop):
    gate = '$(mktemp "$MARKS/XXXXXX" >/dev/null; until [ -e "$MARKS/../go" ]; do sleep 0.1; done)'
    commits = history(
        project, {}, *({"gate": gate, "lacks": "gone" * (n >= 5)} for n in range(1, 8)), {"lacks": "gone"}
    )
    first = project.start(*words_for(commits, "--parallel", 3))
    project.await_marks(3)
    assert "another meshci" in refusal(project.call(*words_for(commits)))
    first.send_signal(stop)
    project.finish(first)
    (project.marks.parent / "go").touch()
    found = bisect(project, commits)
    assert (found["id"], found["culprit"]) == (1, commits[5])
    assert [one["candidate"] for one in found["tested"] if len(one["pipelines"]) > 1] == commits[4:6]


def test_cancelling_one_of_its_runs_stops_it(project):
    commits = history(project, {}, {"gate": '$(touch "$MARKS/started"; sleep 1000)'})
    bisection = project.start(*words_for(commits))
    project.await_marks(1)
    project.call("cancel", 1)
    assert "Bisection 1 cancelled" in project.finish(bisection).stdout


def test_a_change_outside_the_repository_is_blamed_on_no_commit(project):
    project.set_scope(bisect={"gpu_hours": 10})
    history(project, {"lacks": '$(cat "$MARKS/lacks")'})
    (project.marks / "lacks").touch()
    project.run()
    for _ in range(4):
        project.commit()
    (project.marks / "lacks").write_text("gone")
    assert [one["culprit"] for one in project.json("run")["incidents"]] == [None]
    assert "may be in its environment" in project.json("bisections", 1)["message"]


def test_a_commit_gets_the_ignored_files_and_outward_links_that_a_run_has(project):
    project.write(".gitignore", "*.cfg\n")
    project.write("conf/local.cfg", "")
    (project.tree / "data").symlink_to("../marks")
    needs = "$(test -e conf/local.cfg -a -d data/. || echo other)"
    commits = history(project, *({"lacks": lacks} for lacks in (needs, needs, "gone", "gone")))
    assert bisect(project, commits)["culprit"] == commits[2]


def test_links_lead_to_the_commits_own_files(project):
    history(project, {})
    inner = project.tree / "inner"
    inner.mkdir()
    for name in ("meshci.yaml", "recipes", "train.sh"):
        (project.tree / name).rename(inner / name)
    (inner / "knobs").symlink_to("../knobs")
    (inner / "here").symlink_to(inner / "recipes")
    commits = [commit_with(project, "a", x="$(touch here/made)", lacks=lacks) for lacks in ("", "", "gone", "gone")]
    assert bisect(project, commits, "inner")["culprit"] == commits[2]
    assert project.git("status", "--porcelain") == ""


def test_an_incident_takes_no_culprit_from_another_branch(project):
    project.set_scope(bisect={"gpu_hours": 10})
    history(project, {})
    project.git("branch", "r1.0")
    for branch in ("main", "r1.0"):
        project.git("switch", branch)
        project.run()
    culprits = {}
    for branch in ("main", "r1.0"):
        project.git("switch", branch)
        culprits[branch] = commit_with(project, "a", branch, lacks="gone")
        project.commit()
        project.run()
    for branch, culprit in culprits.items():
        assert [one["culprit"]["candidate"] for one in project.json("report", "--branch", branch)["new"]] == [culprit]
    project.git("switch", "--create", "fresh")
    commit_with(project, "a")
    commit_with(project, "a", lacks="gone")
    assert [one["culprit"] for one in project.json("run")["incidents"]] == [None]


def test_new_incidents_are_bisected_on_their_cheapest_job(project):
    project.set_scope(bisect={"gpu_hours": 10})
    for name, nodes in (("large", 4), ("small", 1)):
        add_job(project, name, nodes=nodes)
        project.write(f"knobs/{name}", ". knobs/all")
    commit_with(project, "all")
    project.run()
    commits = [commit_with(project, "all", lacks=lacks) for lacks in ("", "gone", "gone", "gone")]
    (incident,) = project.json("run")["incidents"]
    assert incident["culprit"]["candidate"] == commits[1]
    project.run()
    assert [one["goal"]["job"] for one in project.json("bisections")["bisections"]] == ["small"]


def test_bad_requests_are_refused_before_anything_runs(project):
    commits = breaks_at(project, 1, length=2)
    for words, said in (
        (["--good", "nowhere"], "nowhere"),
        (["--good", "HEAD"], "both"),
        ([], "no good run"),
        (["--good", commits[0], "--metric", "speed"], "no metric"),
        (["--values", "1,1", "--variable", "V"], "each once"),
    ):
        assert said in refusal(project.call("bisect", "--job", "a", *words))
    shutil.rmtree(project.tree / ".git")
    refusal(project.call(*words_for(commits)))
    assert project.json("list")["pipelines"] == []


def test_it_runs_on_slurm(project, lab):
    commits = breaks_at(project, 2, length=4)
    assert lab.call(*words_for(commits, "--parallel", 2)).returncode == 0
    assert project.json("bisections", 1)["culprit"] == commits[2]
    assert "FAILED" in lab.states()
