#include "agent/ranks/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "agent/system/tool.h"
#include "common/core/pace.h"
#include "common/logs/spool.h"
#include "common/platform/files.h"
#include "common/platform/process.h"
#include "common/platform/stop_file.h"

namespace meshci::agent {
namespace {

using namespace std::chrono_literals;

constexpr auto kTick = 100ms;
// When one rank fails, the others get this long to fail too and say why: the first to exit may be only a victim.
constexpr auto kPeerGrace = 3s;
// torchrun says which rank died, and how, only once it has ended the others, for which it allows 30 s.
constexpr auto kTorchrunGrace = 35s;
constexpr auto kRedrawPause = 2s;
constexpr std::chrono::seconds kTermGrace = 5s;
// Slurm follows its own SIGTERM with a SIGKILL, after a time in which a preempted job may save its work.
constexpr std::chrono::seconds kSlurmGrace = 30min;
// Some processes end a moment after their shell, such as the `tee` of a process substitution.
constexpr auto kStragglerGrace = 250ms;
constexpr auto kStrayTermGrace = 1s;
// A process stuck in a device driver survives SIGKILL.
constexpr auto kKillTimeout = 15s;
constexpr auto kRecorderTimeout = 4s;
constexpr auto kRecorderTimeoutOnCancel = 300ms;
constexpr auto kCodeRecordTimeout = 20s;
// A rank waits whenever its pipe is full, and the usual 64 KiB last a third of a millisecond at 200 MB/s. The kernel
// gives each user 64 MiB for all pipes, so only a node's first few are widened.
constexpr int kPipeBytes = 256 << 10;
constexpr std::size_t kMostWidePipes = 8;
constexpr double kKibPerGib = 1 << 20;

// memmem is used because find() would stop at every space.
bool says_torchrun_is_closing(std::string_view lines) {
  constexpr std::string_view kWords = " closing signal SIG";
  return ::memmem(lines.data(), lines.size(), kWords.data(), kWords.size()) != nullptr;
}

// The kernel's count covers the machine's own limit and every cgroup's. It is 0 if the kernel has no such counter.
std::int64_t oom_kill_count() {
  constexpr std::string_view kLabel = "\noom_kill ";
  const std::string counters = platform::read_input("/proc/vmstat", 1 << 20).value_or("");
  const std::size_t at = counters.find(kLabel);
  return at == std::string::npos ? 0 : std::strtoll(&counters[at + kLabel.size()], nullptr, 10);
}

}  // namespace

Supervisor::Supervisor(AttemptDir dir, SpoolWriter& spool, const platform::SignalQueue& signals)
    : dir_(std::move(dir)), spool_(spool), signals_(signals), control_files_(dir_), oom_kills_(oom_kill_count()) {}

std::optional<StopReason> Supervisor::stopped_before_start(std::chrono::milliseconds pause) {
  wait_and_record(pause);
  const auto reason = signalled_ ? StopReason::agent_signalled : platform::read_stop(dir_);
  // The ranks start even if another node has failed, so that the outcome does not depend on which agent was quickest.
  if (!reason || (reason == StopReason::peer_failed && std::filesystem::exists(dir_.port()))) return std::nullopt;
  stop(*reason);
  return reason;
}

void Supervisor::give_up_on(PeersAbsent peers) {
  spool_.append(std::move(peers));
  if (!stopping_) stop(StopReason::peer_failed);
}

void Supervisor::run(Launch launch, int node, const Master& master, const HookFolder& hook) {
  if (::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) platform::throw_errno("become a subreaper");
  step_lines_ = StepLineFilter(launch.step_words);
  spool_.keep_lines_with(launch.step_words);
  is_under_slurm_ = !launch.cluster_programs.empty();
  if (is_under_slurm_) spool_.start_syncing();
  if (!launch.secrets.empty()) mask_.emplace(launch.secrets);
  flight_recorder_.emplace(dir_, launch.nodes * launch.ranks_per_node).prepare(launch.variables);
  const std::vector<ProcessPlan> plans = processes_for(launch, node, master);
  if (launch.record) code_.emplace(launch, dir_, node, hook);
  observer_.emplace(spool_, NodeRanks{node * launch.ranks_per_node, launch.ranks_per_node},
                    *plans.at(0).command.variables, launch.checkout, hook);
  const auto deadline = Clock::now() + launch.time_limit;
  for (const ProcessPlan& plan : plans) start(plan);
  start_recording(launch, node, plans[0].command, hook);

  auto next_redraw = Clock::now() + kRedrawPause;
  // These checks run once a tick, however often output wakes the loop.
  for (auto next_check = Clock::now() + kTick; std::ranges::any_of(children_, &Child::running);
       wait_and_record(kTick)) {
    if (Clock::now() < next_check) continue;
    next_check = Clock::now() + kTick;
    check_oom();
    observe();
    if (const auto reason = reason_to_stop(deadline)) return stop(*reason);
    if (next_check < next_redraw) continue;
    next_redraw = next_check + kRedrawPause;
    for (Child& child : children_) record_output(child, child.output.take_redrawn());
  }
  // Ranks that answer Slurm's SIGTERM by exiting 0 have not finished their work.
  wait_and_record(0ms);
  if (signalled_) stop(StopReason::agent_signalled);
}

void Supervisor::fail(AgentFailed why) {
  spool_.append(std::move(why));
  passed_ = false;
  stopping_ = true;
  control_files_.order_stop(StopReason::peer_failed);
}

bool Supervisor::finish() {
  if (observer_) observer_->finish();
  if (imports_) finish_import_check();
  if (recorder_) finish_environment();
  reap();
  for (const auto until = Clock::now() + kStragglerGrace; has_children_ && Clock::now() < until;) wait_and_record(10ms);
  NodeFinished finished{.strays_killed = has_children_ ? end_descendants(kStrayTermGrace) : 0};
  for (Child& child : children_) {
    drain_output(child);
    finished.bytes_dropped += child.output.bytes_dropped();
  }
  if (code_) finish_code_record();
  if (flight_recorder_) flight_recorder_->remove_pipes();
  finished.bytes_dropped += spool_.bytes_dropped();
  spool_.append(finished);
  return passed_;
}

void Supervisor::start(const ProcessPlan& plan) {
  platform::Pipe pipe = platform::make_pipe();
  if (children_.size() < kMostWidePipes) ::fcntl(pipe.read_end.get(), F_SETPIPE_SZ, kPipeBytes);
  platform::Command command = plan.command;
  command.output = command.errors = pipe.write_end.get();
  const pid_t pid = platform::spawn(command);
  children_.push_back(
      {.rank = plan.rank, .pid = pid, .pipe = std::move(pipe.read_end), .output = OutputStream({}, step_lines_)});
  has_children_ = true;
  spool_.append(ProcessStarted{plan.rank, pid});
}

void Supervisor::wait_and_record(std::chrono::milliseconds limit) {
  std::vector<pollfd> wanted;
  wanted.reserve(children_.size() + 1);
  for (const Child& child : children_) wanted.push_back({.fd = child.pipe.get(), .events = POLLIN});
  wanted.push_back({.fd = signals_.descriptor(), .events = POLLIN});
  ::poll(wanted.data(), wanted.size(), static_cast<int>(limit.count()));

  for (std::size_t index = 0; index < children_.size(); ++index) {
    if (wanted[index].revents != 0) read_output(children_[index]);
  }
  if (wanted.back().revents == 0) return;
  for (const int signal : signals_.take())
    signalled_ = signalled_ || signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
  reap();
}

// Returns whether there may be more to read.
bool Supervisor::read_output(Child& child) {
  if (!child.pipe) return false;
  std::array<char, 65536> buffer;
  const ssize_t got = ::read(child.pipe.get(), buffer.data(), buffer.size());
  if (got == 0) child.pipe = {};
  if (got <= 0) return false;
  std::string_view bytes(buffer.data(), got);
  if (mask_) {
    // Hold back a possible start of a secret. A long line is cut where a read ended, and half a secret would not be
    // masked.
    bytes = child.held.append(bytes);
    bytes.remove_suffix(mask_->unfinished_bytes(bytes));
  }
  std::string lines = child.output.add(bytes);
  if (mask_) child.held.erase(0, bytes.size());
  if (lines.empty()) observer_->saw_unrecorded_output(child.output.is_past_head());
  record_output(child, std::move(lines));
  return true;
}

void Supervisor::record_output(const Child& child, std::string lines) {
  if (lines.empty()) return;
  if (!child.rank && says_torchrun_is_closing(lines)) torchrun_is_closing_ = true;
  observer_->saw_lines(child.rank, lines);
  spool_.append(Output{child.rank, std::move(lines)});
}

void Supervisor::drain_output(Child& child) {
  // These reads empty the largest pipe. They are limited, since a stray process may go on writing to it.
  constexpr int kMostReads = 32;
  for (int reads = 0; reads < kMostReads && read_output(child);) ++reads;
  if (!child.running) record_output(child, child.output.add(std::exchange(child.held, {})));
  for (std::string& lines : child.output.finish()) record_output(child, std::move(lines));
}

void Supervisor::reap() {
  int raw = 0;
  pid_t pid = 0;
  rusage usage{};
  // The children of other threads are the observer's tools, and theirs to wait for.
  while ((pid = ::wait4(-1, &raw, WNOHANG | __WNOTHREAD, &usage)) > 0) {
    const auto child = std::ranges::find_if(children_, [&](const Child& one) { return one.running && one.pid == pid; });
    if (child == children_.end()) continue;
    const ExitStatus status = platform::from_wait_status(raw);
    child->running = false;
    drain_output(*child);
    check_oom();  // A shell may exit 0 after its program was killed.
    spool_.append(ProcessExited{child->rank, status, stopping_, static_cast<double>(usage.ru_maxrss) / kKibPerGib});
    if (!status.ok() && std::exchange(passed_, false)) {
      failure_seen_at_ = failure_seen_at_.value_or(Clock::now());
      control_files_.order_stop(StopReason::peer_failed);
    }
  }
  has_children_ = pid == 0;
}

void Supervisor::check_oom() {
  const std::int64_t count = oom_kill_count();
  if (count > oom_kills_) spool_.append(OomKill{});
  oom_kills_ = std::max(oom_kills_, count);
}

void Supervisor::observe() {
  observer_->record();
  if (recorder_) recorder_->record();
  const auto inquiry = observer_->is_examining() ? std::nullopt : control_files_.take_inquiry();
  if (!inquiry) return;
  std::vector<NodeView::Root> roots;
  roots.reserve(children_.size());
  for (const Child& child : children_) roots.push_back({child.rank, child.running ? child.pid : 0});
  observer_->answer(*inquiry, std::move(roots));
}

std::optional<StopReason> Supervisor::reason_to_stop(Clock::time_point deadline) {
  const auto now = Clock::now();
  const auto requested = control_files_.stop();
  if (requested == StopReason::peer_failed) failure_seen_at_ = failure_seen_at_.value_or(now);
  if (requested && requested != StopReason::peer_failed) return requested;
  if (signalled_) return StopReason::agent_signalled;
  const auto grace = torchrun_is_closing_ ? kTorchrunGrace : kPeerGrace;
  if (failure_seen_at_ && now >= std::min(*failure_seen_at_ + grace, deadline)) return StopReason::peer_failed;
  if (now >= deadline) return StopReason::time_limit;
  return std::nullopt;
}

void Supervisor::stop(StopReason reason) {
  // What a rank has printed so far must stand before the stop, or triage would take it for teardown.
  for (Child& child : children_) drain_output(child);
  spool_.append(Stopping{reason});
  stopping_ = true;
  passed_ = false;
  control_files_.order_stop(reason);
  if (reason == StopReason::stalled && flight_recorder_) await_flight_recorder();
  if (has_children_) end_descendants(signalled_ && is_under_slurm_ ? kSlurmGrace : kTermGrace);
}

void Supervisor::await_flight_recorder() {
  const Background dumper([recorder = *flight_recorder_](const std::stop_token& stop) { recorder.dump(stop); }, 0s);
  const auto deadline = Clock::now() + kLongestDumpWait;
  while (has_children_ && !dumper.done() && !is_cancelled() && Clock::now() < deadline) wait_and_record(10ms);
}

bool Supervisor::is_cancelled() const { return signalled_ || control_files_.stop() == StopReason::cancelled; }

void Supervisor::start_recording(const Launch& launch, int node, const platform::Command& command,
                                 const HookFolder& hook) {
  std::vector<pid_t> ranks(children_.size());
  std::ranges::transform(children_, ranks.begin(), &Child::pid);
  imports_.emplace(launch, hook, std::move(ranks), code_ ? code_->watch() : nullptr);
  if (node == 0) recorder_.emplace(spool_, hook, command, *imports_);
}

void Supervisor::await_recorder(const std::function<bool()>& is_done, std::chrono::milliseconds limit_if_passed) {
  for (const auto began = Clock::now(); !is_done();) {
    wait_and_record(0ms);
    const std::chrono::milliseconds limit = passed_ ? limit_if_passed : kRecorderTimeout;
    if (Clock::now() - began >= (is_cancelled() ? kRecorderTimeoutOnCancel : limit)) return;
  }
}

// A job cannot pass until its imports have been checked.
void Supervisor::finish_import_check() {
  imports_->job_ended();
  await_recorder([&] { return imports_->done(10ms); }, kLongestImportCheck);
  if (auto failure = imports_->finish(); failure && passed_) fail(std::move(*failure));
}

void Supervisor::finish_environment() {
  recorder_->job_ended();
  await_recorder([&] { return recorder_->done(10ms); }, kRecorderTimeout);
  recorder_->finish();
}

void Supervisor::finish_code_record() {
  code_->job_ended();
  await_recorder([&] { return code_->done(10ms); }, kCodeRecordTimeout);
  CodeRecord record;
  if (imports_ && imports_->has_seen_one())
    record.add_gap(RecordGap::unrecorded, "a Python was started with -E, -I, -S or a PYTHONPATH of its own");
  record.add(code_->take());
  spool_.append(logs::fitted(std::move(record)));
}

// Returns how many processes there were to end.
int Supervisor::end_descendants(std::chrono::milliseconds grace) {
  const auto signal_all = [](int signal) {
    std::vector<pid_t> descendants = platform::descendants_of(::getpid());
    std::erase_if(descendants, is_tool);
    for (const pid_t pid : descendants) ::kill(pid, signal);
    return static_cast<int>(descendants.size());
  };
  const int count = signal_all(SIGTERM);
  signal_all(SIGCONT);  // A suspended process handles SIGTERM only once it is continued.
  const auto kill_at = Clock::now() + grace;
  while (has_children_ && Clock::now() < kill_at + kKillTimeout) {
    if (Clock::now() >= kill_at) signal_all(SIGKILL);
    wait_and_record(20ms);
  }
  return count;
}

}  // namespace meshci::agent
