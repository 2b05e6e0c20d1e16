"""Tokens stay out of all that is stored or shown, and other users out of the state directory."""

import json
import stat

import pytest
from harness import AWAIT_READ, contents

TOKEN = "hf_Zq8xVb2LmN4pRt6WyK0cDs"


def is_private(path):
    return stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


def test_a_passed_token_is_masked_and_a_passed_setting_is_not(project):
    project.configure(pass_env=["HF_TOKEN", "WANDB_*", "https_proxy"], gpus_per_node=1)
    passed = {"HF_TOKEN": TOKEN, "WANDB_MODE": "disabled", "https_proxy": "http://ana:hunter22@proxy.example:3128"}
    project.recipe("a", 'echo "$WANDB_MODE $https_proxy"; echo "KeyError: bad token $HF_TOKEN"; false')
    done = project.call("run", env=passed)
    assert project.log("a") == ["disabled http://ana:***@proxy.example:3128", "KeyError: bad token ***"]
    shown = done.stdout + done.stderr + project.call("report").stdout + project.call("show", "last", "--json").stdout
    assert ("bad token ***" in shown, TOKEN in shown) == (True, False)
    assert not any(TOKEN.encode() in data for data in contents(project.state).values())


@pytest.mark.parametrize("before_the_cut", [1, 4, 12, len(TOKEN) - 2])
def test_a_line_that_is_too_long_is_not_cut_inside_a_token(project, before_the_cut):
    project.configure(pass_env=["HF_TOKEN"], gpus_per_node=1)
    project.write(
        "job.py",
        f"import os\ntoken, cut = os.environ['HF_TOKEN'], {before_the_cut}\n"
        f"print('.' * (2**20 - cut) + token[:cut], end='', flush=True)\n{AWAIT_READ}print(token[cut:])\n",
    )
    project.recipe("a", "python3 job.py")
    project.run(env={"HF_TOKEN": TOKEN})
    assert "".join(project.log("a")).strip(".") == "***"


def test_a_token_in_what_planning_says_is_masked(project):
    settings = {"format": "torchtitan", "scopes": {"nightly": {"recipes": ["tests.py"]}}, "clusters": {"c": {}}}
    project.write("meshci.yaml", json.dumps(settings))
    project.write("tests.py", "import os\nraise KeyError('bad token ' + os.environ['HF_TOKEN'])\n")
    done = project.call("run", env={"HF_TOKEN": TOKEN})
    assert "bad token ***" in done.stdout
    assert not any(TOKEN.encode() in data for data in contents(project.state).values())


def test_a_new_state_directory_its_backup_and_a_work_dirs_pipelines_are_private(project, tmp_path):
    project.state = tmp_path / "made/for/it"
    project.configure(work_dir=str(tmp_path / "work"))
    project.recipe("a", "false")
    project.run(umask=0)
    assert project.call("backup", tmp_path / "backup", umask=0).returncode == 0
    (workspace,) = (tmp_path / "work").iterdir()
    assert all(map(is_private, [project.state, tmp_path / "made", tmp_path / "backup", workspace]))


@pytest.mark.parametrize("marked", [True, False])
def test_any_command_closes_a_state_directory_that_is_open(project, marked):
    project.recipe("a", "true")
    project.run()
    if not marked:
        for name in (".meshci-own", ".gitignore"):
            (project.state / name).unlink()
    project.state.chmod(0o775)
    project.call("list")
    assert is_private(project.state)


def test_a_folder_that_others_use_too_stays_open_and_the_state_in_it_does_not(project):
    project.state.mkdir()
    project.state.chmod(0o755)
    (project.state / "notes").touch()
    project.recipe("a", "false")
    project.run(umask=0)
    assert not is_private(project.state)
    assert all(is_private(project.state / name) for name in ("meshci.db", "logs", "work"))
