"""A pull request's numbers against the base branch's."""

from harness import by_name
from server.providers import GitHub
from training import add_job, findings, turn


def test_a_pull_request_is_held_to_the_base_and_never_joins_its_baseline(project, service, peers):
    provider = peers(GitHub, service)
    add_job(project, "a")
    project.commit()
    service.configure(provider.settings(), from_git=True)
    service.start()
    for _ in range(2):
        service.run()

    def push():
        provider.push("maintainer")
        service.settle()
        pipelines = service.get("pipelines")["pipelines"]
        latest = max(one["id"] for one in pipelines if one["purpose"] == "pull_request")
        return findings(by_name(service.get(f"pipelines/{latest}"))["a"])

    turn(project, "a", tps=800)
    assert push() == [("throughput_dropped", "error")]
    assert provider.states()[-1] == provider.failed

    add_job(project, "a", baseline="Slower, and exact")
    turn(project, "a", tps=800)
    assert [push() for _ in range(2)] == [[("baseline_restarted", "warning")]] * 2
