#include "server/service/loop.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <csignal>
#include <thread>

#include "common/platform/clock.h"
#include "scheduler/driver/driver.h"
#include "server/service/bisections.h"
#include "server/service/log.h"
#include "server/service/outbox_worker.h"
#include "server/service/pulls/polls.h"
#include "store/sql/attendance.h"

namespace meshci::service {
namespace {

using namespace std::chrono_literals;

constexpr auto kBusyPause = 100ms;
constexpr auto kIdlePause = 250ms;  // A `meshci run` on the same state waits this long to be noticed.
constexpr auto kSweepEvery = 1h;
// All is stored before it is acted on, so leaving a slow fetch behind is no worse than a crash.
constexpr auto kStopTimeout = 10s;

// Logs an error once, and not at every turn of the loop that meets it.
class ErrorLog {
 public:
  bool run_and_log(const char* event, const std::function<void()>& work) {
    try {
      work();
      last_.clear();
      return true;
    } catch (const std::exception& error) {
      if (std::exchange(last_, error.what()) != error.what()) log(Level::error, event, {{"error", last_}});
      return false;
    }
  }

 private:
  std::string last_;
};

void rest(const Hub& hub, std::chrono::milliseconds time) {
  for (; time > 0ms && !hub.is_stopping; time -= kIdlePause) std::this_thread::sleep_for(kIdlePause);
}

class Loop {
 public:
  Loop(Hub& hub, const std::function<void()>& on_change)
      : hub_(hub), on_change_(on_change), store_(hub.open_store()), worker_(hub) {
    driver_.emplace(store_, driver::Driver::usual_setup());
    for (const std::int64_t id : store_.service.own_running()) hub.attend(id, store::attend(hub.state(), id));
  }

  // Returns how long to wait for the next turn. An error of the driver does not stop the housekeeping, nor the reverse.
  std::chrono::milliseconds turn() {
    const Time now = platform::now();
    watch_the_disk();
    bool is_busy = false;
    const bool has_driven = driving_.run_and_log("driver_failed", [&] {
      if (!driver_) driver_.emplace(store_, driver::Driver::usual_setup());
      driver_->hold_starts(store_.service.is_paused() || hub_.is_disk_full);
      is_busy = driver_->tick(platform::moment());
    });
    if (!has_driven) driver_.reset();  // A new driver reads its state from the store, as after a crash.
    if (housekeeping_.run_and_log("chores_failed", [&] { do_housekeeping(now); }) && has_driven) hub_.last_turn = now;
    return !has_driven ? 1s : is_busy ? 0ms : driver_->is_idle() ? kIdlePause : kBusyPause;
  }

 private:
  void watch_the_disk() {
    const bool is_full = free_gib(hub_.state().path) < hub_.config()->min_free_gib;
    if (hub_.is_disk_full.exchange(is_full) != is_full)
      log(is_full ? Level::error : Level::info, is_full ? "disk_full" : "disk_has_room");
  }

  void do_housekeeping(Time now) {
    if (const auto config = hub_.config(); config != config_) {
      timetable_.load(config, store_, now);
      config_ = config;
      swept_at_ = {};
      polls_.restart();
    }
    if (std::chrono::abs(now - swept_at_) > kSweepEvery &&
        (!sweeping_.valid() || sweeping_.wait_for(0s) == std::future_status::ready)) {
      swept_at_ = now;
      sweeping_ = std::async(std::launch::async, [this, now] {
        ErrorLog().run_and_log("retention_failed", [&] { sweep(hub_, hub_.open_store(), now); });
      });
    }
    timetable_.queue_due(store_, now);
    if (!hub_.is_disk_full) polls_.queue_due(*config_, store_, now);
    for (const std::int64_t id : store_.service.to_follow_up()) {
      const PipelineHeader pipeline = store_.pipelines.header(id).value();
      queue_follow_up(store_, pipeline);
      store_.service.mark_followed_up(id);
      hub_.let_go(id);
      log(Level::info, "pipeline_ended", {{"pipeline", id}, {"status", std::string(name_of(pipeline.status))}});
    }
    queue_culprits(store_, *config_);
    worker_.dispatch(store_, now);
    if (const std::int64_t version = store_.service.version(); std::exchange(version_, version) != version)
      on_change_();
  }

  Hub& hub_;
  const std::function<void()>& on_change_;
  store::Store store_;
  std::shared_ptr<const Config> config_;
  Timetable timetable_;
  PollTimer polls_;
  ErrorLog driving_;
  ErrorLog housekeeping_;
  std::int64_t version_ = 0;
  Time swept_at_;
  std::future<void> sweeping_;
  OutboxWorker worker_;
  std::optional<driver::Driver> driver_;
};

void reload(Hub& hub, const ConfigSource& source) {
  auto config = load_config(source, hub.state());
  if (!config) {
    const InputError& error = config.error();
    return log(Level::error, "reload_refused",
               {{"file", error.file}, {"line", error.line}, {"error", error.message}, {"fix", error.fix}});
  }
  log_warnings(*config);
  if (config->listen != hub.config()->listen) log(Level::warning, "needs_a_restart", {{"listen", config->listen}});
  config->listen = hub.config()->listen;
  hub.set_config(std::move(*config));
  hub.has_new_bisection = true;
  log(Level::info, "reloaded");
}

void carry_bisections(Hub& hub) {
  ErrorLog errors;
  std::optional<Bisections> bisections;
  while (!hub.is_stopping) {
    const bool is_well =
        errors.run_and_log("bisections_failed", [&] { (bisections ? *bisections : bisections.emplace(hub)).turn(); });
    rest(hub, is_well ? kIdlePause : 10s);
  }
}

}  // namespace

void log_warnings(const Config& config) {
  for (const InputError& warning : config.warnings)
    log(Level::warning, "configuration", {{"file", warning.file}, {"line", warning.line}, {"error", warning.message}});
}

void run_loop(Hub& hub, const ConfigSource& source, const platform::SignalQueue& signals,
              const std::function<void()>& on_change) {
  Loop loop(hub, on_change);
  const std::jthread bisecting(carry_bisections, std::ref(hub));
  while (!hub.is_stopping) {
    pollfd waits[] = {{signals.descriptor(), POLLIN}, {hub.wakes(), POLLIN}};
    ::poll(waits, std::size(waits), static_cast<int>(loop.turn().count()));
    eventfd_t ignored = 0;
    ::eventfd_read(hub.wakes(), &ignored);
    for (const int signal : signals.take()) {
      if (signal == SIGHUP) ErrorLog().run_and_log("reload_refused", [&] { reload(hub, source); });
      if (signal == SIGTERM || signal == SIGINT) hub.is_stopping = true;
    }
  }
  log(Level::info, "stopping");
  std::signal(SIGALRM, [](int /*signal*/) { ::_exit(0); });
  ::alarm(kStopTimeout.count());
}

}  // namespace meshci::service
