#include <sys/stat.h>

#include <cerrno>
#include <csignal>
#include <iostream>

#include "agent/health/commands.h"
#include "agent/health/kernel_log.h"
#include "agent/health/report.h"
#include "common/core/json.h"
#include "common/core/text.h"
#include "common/platform/clock.h"
#include "common/platform/signals.h"

namespace meshci::agent {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kPause = 250ms;
constexpr auto kPortPause = 1s;

// Continues the last report, so that a restart neither loses nor repeats a message. After a reboot only its messages
// are kept, since the kernel's record numbers and the counters start again.
NodeReport report_to_continue(const platform::Path& path) {
  const std::string boot_id(trimmed(platform::read_input("/proc/sys/kernel/random/boot_id", 256).value_or("")));
  try {
    auto old = decode<NodeReport>(platform::read_input(path, 4 << 20).value_or("{}"));
    if (old.boot_id == boot_id) return old;
    return {.messages = std::move(old.messages), .boot_id = boot_id};
  } catch (const EnvironmentError&) {
    return {.boot_id = boot_id};
  }
}

class Daemon {
 public:
  Daemon(NodeOptions options, const platform::Path& work_dir, std::chrono::seconds interval)
      : options_(std::move(options)),
        path_(node_report_path(work_dir, options_.name)),
        report_(report_to_continue(path_)),
        gpus_([sysfs = options_.sysfs, limit = options_.gpu_limit](Tool& tool, const std::stop_token& stop) {
          return ask_gpu_health(sysfs, tool, limit, stop);
        }) {
    report_.host = options_.name;
    report_.interval = interval;
    try {
      kernel_log_.emplace(options_.kmsg, report_.next_kernel_record);
    } catch (const EnvironmentError& error) {
      kernel_log_error_ = std::string("no Xid or OOM lines, which need CAP_SYSLOG: ") + error.what();
      std::cerr << "ci-agent: " << kernel_log_error_ << '\n';
    }
  }

  // Returns whether the report must be written, which is at each heartbeat and whenever something is new.
  bool update(Time now) {
    has_changed_ = false;
    const bool heartbeat_is_due = falls_due(next_heartbeat_, report_.interval);
    if (heartbeat_is_due) gpus_.request();
    read_kernel_log(now);
    if (falls_due(next_ports_, kPortPause)) {
      note(update_ports(report_, read_ports(options_.sysfs), options_.expected), now);
    }
    if (auto answer = gpus_.take()) {
      note(update_gpus(report_, *answer), now);
      has_changed_ = has_changed_ || !gpu_answer_;
      gpu_answer_ = std::move(answer);
    }
    Assessment found = assess(report_, gpu_answer_, options_.expected, now);
    if (!kernel_log_) found.warnings.push_back(kernel_log_error_);
    has_changed_ = has_changed_ || found.problems != report_.problems || found.warnings != report_.warnings;
    report_.problems = std::move(found.problems);
    report_.warnings = std::move(found.warnings);
    report_.time = now;
    return has_changed_ || heartbeat_is_due;
  }

  void write() const {
    if (::mkdir(path_.parent_path().c_str(), 0755) != 0 && errno != EEXIST) {
      platform::throw_errno("create " + path_.parent_path().string());
    }
    platform::replace_file(path_, encode(report_), 0644);
  }

 private:
  static bool falls_due(Clock::time_point& due, Clock::duration period) {
    if (Clock::now() < due) return false;
    due = Clock::now() + period;
    return true;
  }

  void read_kernel_log(Time now) {
    if (!kernel_log_) return;
    for (NodeMessage& message : kernel_log_->read(now)) {
      const bool is_xid = gpu_fault_in(message.text).has_value();
      if (!add_message(report_, std::move(message))) continue;
      if (is_xid) gpus_.request();  // A rise in ECC errors then gets the time of its cause.
      has_changed_ = true;
    }
    report_.next_kernel_record = kernel_log_->next_number();
  }

  void note(const std::vector<std::string>& changes, Time now) {
    for (const std::string& change : changes) {
      std::cerr << change << '\n';
      add_message(report_, {now, change});
      has_changed_ = true;
    }
  }

  NodeOptions options_;
  platform::Path path_;
  NodeReport report_;
  std::optional<KernelLog> kernel_log_;
  std::string kernel_log_error_;
  GpuWatch gpus_;
  std::optional<GpuAnswer> gpu_answer_;
  Clock::time_point next_heartbeat_;
  Clock::time_point next_ports_;
  bool has_changed_ = false;
};

}  // namespace

void run_daemon(const NodeOptions& options, const platform::Path& work_dir, std::chrono::seconds interval) {
  const platform::SignalQueue signals({SIGTERM, SIGINT});
  Daemon daemon(options, work_dir, interval);
  daemon.update(platform::now());
  daemon.write();
  for (bool is_failing = false; signals.take(kPause).empty();) {
    if (!daemon.update(platform::now())) continue;
    try {
      daemon.write();
      is_failing = false;
    } catch (const EnvironmentError& error) {  // Nothing is lost, since the next report repeats this one.
      if (!std::exchange(is_failing, true)) std::cerr << "ci-agent: " << error.what() << '\n';
    }
  }
}

}  // namespace meshci::agent
