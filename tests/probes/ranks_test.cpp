// The store, the CPU back end and the probe, with each rank on a thread and real connections between them.
#include <cmath>
#include <functional>
#include <future>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "probes/checks/ep_parity.h"
#include "probes/checks/slow_ranks.h"
#include "probes/checks/verdict.h"
#include "probes/cpu/cpu_backend.h"
#include "probes/device/arrays.h"
#include "probes/ranks/socket.h"
#include "probes/ranks/tcp_store.h"
#include "probes/ranks/watchdog.h"
#include "tests/probes/faulty_backend.h"

namespace meshci::probes {
namespace {

using testing::StartsWith;
using Errors = std::vector<std::string>;
using Floats = std::vector<float>;

constexpr const char* kHost = "127.0.0.1";
constexpr std::chrono::seconds kPatient{60};

std::uint16_t free_port() { return Socket::listen(kHost, 0).local_port(); }

// Runs `body` on a thread, and gives what it throws, or "".
std::future<std::string> start(std::function<void()> body) {
  return std::async(std::launch::async, [body = std::move(body)]() -> std::string {
    try {
      body();
    } catch (const std::exception& error) {
      return error.what();
    }
    return "";
  });
}

Errors on_ranks(std::size_t world, const std::function<void(const Launch&)>& body) {
  const std::uint16_t port = free_port();
  std::vector<std::future<std::string>> ranks(world);
  for (std::size_t rank = 0; rank < world; ++rank) ranks[rank] = start([=] { body({rank, world, kHost, port}); });
  Errors errors(world);
  for (std::size_t rank = 0; rank < world; ++rank) errors[rank] = ranks[rank].get();
  return errors;
}

std::future<std::string> start_joining(const Launch& launch) {
  return start([=] { const TcpStore store(launch, {kPatient}); });
}

TEST(TcpStore, GivesEveryRankEveryValueRunAfterRun) {
  const std::vector<std::string> values{"", std::string(1'000'000, 'x'), std::string("a\0b", 3)};
  const auto body = [&](const Launch& launch) {
    for (int run = 0; run < 5; ++run) EXPECT_TRUE(TcpStore(launch, {kPatient}).exchange(values[launch.rank]) == values);
  };
  EXPECT_EQ(on_ranks(3, body), Errors(3));
}

TEST(TcpStore, IsNotHeldUpByCallersThatAreNotProbes) {
  const std::uint16_t port = free_port();
  auto first = start_joining({0, 2, kHost, port});
  const Deadline deadline(kPatient);
  const Socket silent = Socket::connect(kHost, port, "rank 0", deadline);
  const Socket browser = Socket::connect(kHost, port, "rank 0", deadline);
  browser.send("GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n", deadline);
  EXPECT_EQ(start_joining({1, 2, kHost, port}).get(), "");
  EXPECT_EQ(first.get(), "");
}

TEST(TcpStore, RefusesARankOfAnotherWorld) {
  const std::uint16_t port = free_port();
  auto other = start_joining({1, 3, kHost, port});
  EXPECT_EQ(start_joining({0, 2, kHost, port}).get(), "rank 1 has WORLD_SIZE 3, but rank 0 has 2");
  EXPECT_THAT(other.get(), StartsWith("Connection closed by peer (rank 0"));
}

TEST(TcpStore, RefusesARankThatJoinsTwice) {
  const std::uint16_t port = free_port();
  std::future<std::string> twins[] = {start_joining({1, 3, kHost, port}), start_joining({1, 3, kHost, port})};
  EXPECT_THAT(start_joining({0, 3, kHost, port}).get(), StartsWith("two processes joined as rank 1"));
  for (auto& twin : twins) EXPECT_THAT(twin.get(), StartsWith("Connection closed by peer (rank 0"));
}

TEST(TcpStore, ReportsARankLostAfterItJoined) {
  const Errors errors = on_ranks(2, [](const Launch& launch) {
    const TcpStore store(launch, {kPatient});
    if (launch.rank == 0) store.exchange("");
  });
  EXPECT_THAT(errors[0], StartsWith("Connection closed by peer (rank 1)"));
}

TEST(TcpStore, ListensEverywhereOnlyForANameThatHidesItsHostsAddress) {
  EXPECT_EQ(host_to_listen_on("node01", {"127.0.1.1"}), "0.0.0.0");
  EXPECT_EQ(host_to_listen_on("node01", {"::1", "127.0.0.1", "10.0.0.1"}), "0.0.0.0");
  EXPECT_EQ(host_to_listen_on("node01", {"::1"}), "::");
  EXPECT_EQ(host_to_listen_on("node01", {"10.0.0.1"}), "node01");
  EXPECT_EQ(host_to_listen_on("localhost", {"::1", "127.0.0.1"}), "localhost");
  EXPECT_EQ(host_to_listen_on("127.0.1.1", {"127.0.1.1"}), "127.0.1.1");
}

Errors on_backends(std::size_t world, const std::function<void(Backend&)>& body) {
  return on_ranks(world, [&](const Launch& launch) {
    const TcpStore store(launch, {kPatient});
    const auto backend = make_cpu_backend(store);
    body(*backend);
    share_verdict(store, true);
  });
}

TEST(CpuBackend, AllToAllMovesUnequalAndEmptyRuns) {
  const Floats sent[] = {{1, 2, 3}, {}, {4, 5}};
  const Sizes send_rows[] = {{1, 2, 0}, {0, 0, 0}, {1, 1, 0}};
  const Sizes receive_rows[] = {{1, 0, 1}, {2, 0, 1}, {0, 0, 0}};
  const Floats want[] = {{1, 4}, {2, 3, 5}, {}};
  const auto body = [&](Backend& backend) {
    const std::size_t rank = backend.rank();
    const Buffer mine = upload(backend, sent[rank], 1);
    EXPECT_EQ(download(backend, all_to_all(backend, backend.world(), mine, send_rows[rank], receive_rows[rank])),
              want[rank]);
  };
  EXPECT_EQ(on_backends(3, body), Errors(3));
}

TEST(CpuBackend, GroupsOfUnequalSizesKeepToThemselves) {
  const Floats scattered[] = {{2}, {1, 10}, {20}};
  const Floats gathered[] = {{2, 20}, {1, 10}, {2, 20}};
  const auto body = [&](Backend& backend) {
    Group& group = backend.group({7, 3, 7});
    const auto rank = static_cast<float>(backend.rank());
    const Buffer part = reduce_scatter(backend, group, upload(backend, Floats{rank, 10 * rank}, 1, DType::bf16));
    EXPECT_EQ(download(backend, part), scattered[backend.rank()]);
    EXPECT_EQ(download(backend, all_gather(backend, group, part)), gathered[backend.rank()]);
    EXPECT_EQ(&backend.group({0, 1, 0}), &group);
  };
  EXPECT_EQ(on_backends(3, body), Errors(3));
}

TEST(CpuBackend, SumsFewerValuesThanRanksAndMoreThanSocketsHold) {
  const auto body = [&](Backend& backend) {
    for (const std::size_t count : {1, 2, 4, 3'000'001}) {
      const Buffer values = filled(backend, DType::f32, count, 1, static_cast<float>(backend.rank() + 1));
      backend.world().all_reduce(values, values);
      EXPECT_TRUE(download(backend, values) == Floats(count, 6)) << count;
    }
  };
  EXPECT_EQ(on_backends(3, body), Errors(3));
}

TEST(Watchdog, GivesUpOnlyDuringACall) {
  std::promise<std::string> gave_up;
  auto why = gave_up.get_future();
  Watchdog watchdog([] { return std::chrono::milliseconds(1); }, [](const std::string&) { return std::nullopt; },
                    [&](const std::string& text) { gave_up.set_value(text); });
  EXPECT_EQ(why.wait_for(std::chrono::milliseconds(200)), std::future_status::timeout);
  EXPECT_EQ(watchdog.watch("a kernel", [&] { return why.get(); }), "Timed out waiting 1ms for a kernel");
}

// Rank 0's report, when rank 1 of 3 has `fault`.
Report with_faulty_link(const std::function<void(const Transfer&)>& fault,
                        const std::function<Report(Backend&)>& probe) {
  Report report;
  const auto body = [&](Backend& real) {
    FaultyBackend faulty(real);
    if (real.rank() == 1) faulty.after_receive = fault;
    const Report mine = probe(faulty);
    if (real.rank() == 0) report = mine;
  };
  EXPECT_EQ(on_backends(3, body), Errors(3));
  return report;
}

TEST(EpParity, NamesTheRankWhoseLinkSpoilsWhatItReceives) {
  struct Case {
    const char* name;
    float (*spoil)(float);
    Sizes at_fault;
  };
  const Case cases[] = {
      {"a sound link", [](float value) { return value; }, {}},
      {"the lowest bit", [](float value) { return std::nextafter(value, 9.F); }, {1}},
      {"a NaN", [](float) { return NAN; }, {1}},
  };
  for (const Case& c : cases) {
    const auto fault = [&](const Transfer& received) {
      auto* const values = static_cast<float*>(received.buffer.data());
      if (received.buffer.columns > 1) values[0] = c.spoil(values[0]);
    };
    const Report report = with_faulty_link(fault, [](Backend& backend) { return probe_ep_parity(backend, {}); });
    EXPECT_EQ(report.passed(), c.at_fault.empty()) << c.name;
    EXPECT_EQ(report.at_fault, c.at_fault) << c.name;
  }
}

TEST(SlowRanks, ASlowLinkNamesItsRankAndNotItsPartners) {
  const auto dawdle = [](const Transfer&) { std::this_thread::sleep_for(std::chrono::milliseconds(150)); };
  const Report report = with_faulty_link(dawdle, [](Backend& backend) {
    const SlowRanks slow = find_slow_ranks(backend, 1024, {});
    return Report{.failure = slow.task, .at_fault = slow.ranks};
  });
  EXPECT_EQ(report.failure, "to exchange with its neighbours");
  EXPECT_EQ(report.at_fault, Sizes{1});
}

}  // namespace
}  // namespace meshci::probes
