// The store, the CPU back end and the probe, with each rank on a thread and real connections between them.
#include <cmath>
#include <csignal>
#include <functional>
#include <future>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "probes/cpu/cpu_backend.h"
#include "probes/ep_parity.h"
#include "probes/socket.h"
#include "probes/tcp_store.h"

namespace meshci::probes {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using Errors = std::vector<std::string>;
using Floats = std::vector<float>;

constexpr const char* kHost = "127.0.0.1";
constexpr std::chrono::seconds kPatient{60};

std::uint16_t free_port() { return Socket::listen(kHost, 0).local_port(); }

// Runs `body` on a thread, and gives what it throws, or "".
std::future<std::string> start(std::function<void()> body) {
  std::signal(SIGPIPE, SIG_IGN);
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
  return start([=] { const TcpStore store(launch, kPatient); });
}

TEST(TcpStore, GivesEveryRankEveryValueRunAfterRun) {
  const std::vector<std::string> values{"", std::string(1'000'000, 'x'), std::string("a\0b", 3)};
  const auto body = [&](const Launch& launch) {
    for (int run = 0; run < 5; ++run) EXPECT_TRUE(TcpStore(launch, kPatient).exchange(values[launch.rank]) == values);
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
    const TcpStore store(launch, kPatient);
    if (launch.rank == 0) store.exchange("");
  });
  EXPECT_THAT(errors[0], StartsWith("Connection closed by peer (rank 1)"));
}

TEST(CpuBackend, AllToAllMovesUnequalAndEmptyRuns) {
  const Floats sent[] = {{1, 2, 3}, {}, {4, 5}};
  const Sizes send_rows[] = {{1, 2, 0}, {0, 0, 0}, {1, 1, 0}};
  const Sizes receive_rows[] = {{1, 0, 1}, {2, 0, 1}, {0, 0, 0}};
  const Floats want[] = {{1, 4}, {2, 3, 5}, {}};
  const auto body = [&](const Launch& launch) {
    const auto backend = make_cpu_backend(launch, kPatient);
    const std::size_t rank = launch.rank;
    const Buffer got = backend->all_to_all(upload<float>(*backend, sent[rank], 1), send_rows[rank], receive_rows[rank]);
    EXPECT_EQ(download<float>(*backend, got), want[rank]);
  };
  EXPECT_EQ(on_ranks(3, body), Errors(3));
}

TEST(CpuBackend, GivesUpOnAPeerThatStalls) {
  std::promise<void> gave_up;
  const Errors errors = on_ranks(2, [&](const Launch& launch) {
    const auto backend = make_cpu_backend(launch, std::chrono::seconds(2));
    if (launch.rank == 0) {
      gave_up.get_future().wait_for(kPatient);
      return;
    }
    gave_up.set_value_at_thread_exit();
    share_verdict(*backend, true);
  });
  EXPECT_THAT(errors[1], HasSubstr("Timed out waiting 2000ms"));
}

TEST(CpuBackend, SwigluClampsButKeepsNan) {
  const auto backend = make_cpu_backend({}, kPatient);
  const float nan = std::nanf("");
  const Buffer x = upload<float>(*backend, Floats{9, 9, 9, -9, -9, 0, nan, 0, 1, nan}, 10);
  // With alpha 0 the sigmoid is one half.
  const Floats y = download<float>(*backend, backend->swiglu(x, 0, 7));
  EXPECT_EQ(Floats(y.begin(), y.begin() + 3), (Floats{28, -21, -4.5F}));
  EXPECT_TRUE(std::isnan(y[3]) && std::isnan(y[4]));
}

// A real back end whose links spoil the rows of activations that they deliver.
class FaultyLinks final : public Backend {
 public:
  FaultyLinks(Backend& real, std::function<void(Floats&)> spoil) : real_(real), spoil_(std::move(spoil)) {}

  Buffer all_to_all(const Buffer& x, const Sizes& send_rows, const Sizes& receive_rows) override {
    Buffer arrived = real_.all_to_all(x, send_rows, receive_rows);
    if (arrived.rows == 0 || arrived.columns == 1) return arrived;
    Floats values = download<float>(real_, arrived);
    spoil_(values);
    return upload<float>(real_, values, arrived.columns);
  }

  std::string_view name() const override { return real_.name(); }
  std::size_t rank() const override { return real_.rank(); }
  std::size_t world_size() const override { return real_.world_size(); }
  Buffer from_host(std::span<const std::byte> bytes, DType dtype, std::size_t columns) override {
    return real_.from_host(bytes, dtype, columns);
  }
  void to_host(const Buffer& buffer, std::span<std::byte> bytes) override { real_.to_host(buffer, bytes); }
  Buffer gather_rows(const Buffer& x, const Sizes& indices) override { return real_.gather_rows(x, indices); }
  Buffer grouped_product(const Buffer& x, const Buffer& weights, const Sizes& group_rows) override {
    return real_.grouped_product(x, weights, group_rows);
  }
  Buffer add(const Buffer& x, const Buffer& y) override { return real_.add(x, y); }
  Buffer scale_rows(const Buffer& x, const Buffer& factors) override { return real_.scale_rows(x, factors); }
  Buffer sum_rows(const Buffer& x, std::size_t run) override { return real_.sum_rows(x, run); }
  Buffer swiglu(const Buffer& x, float alpha, float limit) override { return real_.swiglu(x, alpha, limit); }

 private:
  Backend& real_;
  std::function<void(Floats&)> spoil_;
};

TEST(EpParity, FailsOnEveryRankWhenTheLastRankHasAFaultyLink) {
  struct Case {
    const char* name;
    std::function<void(Floats&)> spoil;
    bool passes;
  };
  const Case cases[] = {
      {"a sound link", [](Floats&) {}, true},
      {"a small error in one value", [](Floats& values) { values.back() += 1e-4F; }, false},
      {"a NaN", [](Floats& values) { values.front() = std::nanf(""); }, false},
  };
  for (const Case& c : cases) {
    const auto body = [&](const Launch& launch) {
      const auto real = make_cpu_backend(launch, kPatient);
      FaultyLinks faulty(*real, c.spoil);
      Backend& backend = launch.rank == 2 ? faulty : *real;
      const std::optional<Parity> parity = measure_ep_parity(backend, {});
      EXPECT_EQ(share_verdict(backend, parity && judge(*parity) == Verdict::passed), c.passes) << c.name;
    };
    EXPECT_EQ(on_ranks(3, body), Errors(3)) << c.name;
  }
}

}  // namespace
}  // namespace meshci::probes
