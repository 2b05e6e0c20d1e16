"""What `diff` and `bisect` make of a commit's submodules and LFS files, in the user's own repository."""

from server.providers.git_host import LFS_ATTRIBUTES, GitHost, Library, need_lfs, pin


def test_a_submodule_that_has_gone_is_fetched_and_one_left_empty_is_told_of(project):
    lib = Library(project, "lib")
    project.recipe("a", "cat old/name", launcher="node", nodes=1)
    project.commit()
    commit = lib.commit({"name": "lib\n"})
    pin(project, {"old": ("../lib", commit), "unused": ("../nowhere", commit)})
    good = project.commit()
    project.git("rm", "old")
    project.commit()
    for words in (["diff", good, "HEAD"], ["bisect", "--good", good, "--fresh"]):
        done = project.call(*words, "--job", "a")
        assert done.stderr.count("submodule unused is empty, since it is not checked out") == 1, done.stderr
    assert [line["text"] for line in project.json("logs", 1, "a")["lines"] if not line["note"]] == ["lib"]
    assert (project.git("status", "--short"), (project.tree / ".git/modules").exists()) == ("", False)


def test_a_commit_whose_gitmodules_cannot_be_parsed_is_refused(project):
    project.recipe("a", "true")
    project.commit()
    pin(project, {"lib": ("../lib", Library(project, "lib").commit({"name": "lib\n"}))})
    project.write(".gitmodules", '[submodule "lib"\n')
    # `git commit` would refuse it.
    project.git("update-index", ".gitmodules")
    broken = project.git("commit-tree", project.git("write-tree"), "-p", "HEAD", "-m", "Break it")
    (project.tree / ".gitmodules").unlink()
    (project.tree / "lib").rmdir()
    project.git("read-tree", "HEAD")
    done = project.call("diff", broken, "HEAD", "--job", "a")
    assert (done.returncode, f"git cannot parse .gitmodules at {broken[:8]}" in done.stderr) == (2, True)


def test_lfs_files_follow_the_users_own_settings(project, peers, monkeypatch):
    need_lfs()
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    host = peers(GitHost, project.marks)
    host.public.add("train.git")
    project.recipe("a", "head -1 weights.bin", launcher="node", nodes=1)
    project.write(".gitattributes", LFS_ATTRIBUTES)
    for text in ("old\n", "new\n"):
        project.write("weights.bin", host.store(text))
        project.commit()
    words = ["diff", "HEAD~", "HEAD", "--job", "a"]
    assert "pointers in place of files in Git LFS, such as weights.bin" in project.call(*words).stderr

    project.git("remote", "add", "origin", f"{host.url}/train.git")
    project.git("lfs", "install", "--local")
    assert "pointers" not in project.call(*words).stderr
    assert project.log("a") == ["new"]
