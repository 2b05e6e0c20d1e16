"""Jobs whose numbers and faults are set by files of their repository, so that a commit can change them."""

import json

TRAIN = """
LOSS=2 MEM=50 TPS=1000 STEPS=${MAX_STEPS:-12}
. "knobs/$MESHCI_JOB"
for step in $(seq 0 $((STEPS - 1))); do echo "step $step | loss $LOSS | mem $MEM GiB | tps $TPS"; done
[ -z "$LACKS" ] || exec python3 -c "import $LACKS"
"""

# A knob's value that makes every third run of its job fail, whatever the commit.
EVERY_THIRD = '$(echo >>"$MARKS/$MESHCI_JOB"; [ $(($(wc -l <"$MARKS/$MESHCI_JOB") % 3)) != 0 ] || echo luck)'


def add_job(project, name, **ci):
    project.write("train.sh", TRAIN)
    project.recipe(name, "bash train.sh", **{"launcher": "node", "recipe_owner": f"{name}-team", **ci})
    turn(project, name)


def turn(project, name, **knobs):
    """Those that are not given go back to their defaults. A job fails on importing `lacks`."""
    project.write(f"knobs/{name}", "".join(f"{knob.upper()}={value}\n" for knob, value in knobs.items()))


def commit_with(project, name, message="Change", **knobs):
    turn(project, name, **knobs)
    return project.commit(message)


def curve(steps=12, **numbers):
    usual = {"loss": 2, "mem": 50, "tps": 1000}
    return "".join(json.dumps({"step": step, **usual, **numbers}) + "\n" for step in range(steps))


def findings(job):
    return [(one["kind"], one["severity"]) for one in job["findings"]]
