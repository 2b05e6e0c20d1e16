import pytest

SMALL = ("collectives", "--mib", 0.25, "--iterations", 2)


@pytest.mark.parametrize("world", [1, 2, 5])
def test_bus_bandwidth_is_that_of_nccl_tests(launcher, world):
    doc = launcher.report(world, *SMALL)
    assert (doc["passed"], doc["wrong_values"]) == (True, 0)
    for name, factor in (("all_reduce", 2 * (world - 1) / world), ("all_to_all", (world - 1) / world)):
        assert doc[f"{name}_busbw_gbps"] == pytest.approx(doc["bytes"] / doc[f"{name}_ms"] / 1e6 * factor)


def test_the_lowest_bit_of_one_value_names_its_rank(launcher):
    doc = launcher.report(3, *SMALL, "--inject", "bit-flip", "--inject-rank", 1)
    assert (doc["failure"], doc["wrong_values"], doc["ranks_at_fault"]) == ("all_reduce gave wrong values", 2, [1])


@pytest.mark.parametrize(("world", "rank"), [(2, 0), (4, 2)])
def test_a_slow_rank_is_named(launcher, world, rank):
    doc = launcher.report(world, *SMALL, "--inject", "slow-rank", "--inject-rank", rank)
    assert (doc["passed"], doc["ranks_at_fault"]) == (False, [rank])


def test_a_floor_on_bandwidth_can_fail(launcher):
    assert launcher.report(2, *SMALL, "--min-busbw-gbps", 900_000)["failure"] == "all_to_all is below 900000 GB/s"
