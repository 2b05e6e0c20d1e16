#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/console.h"
#include "cli/drive.h"
#include "common/logs/text.h"
#include "server/report/pipeline_text.h"

namespace meshci::cli {
namespace {

using namespace std::chrono_literals;

winsize terminal_size() {
  winsize size{};
  if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row == 0 || size.ws_col == 0) return {24, 80};
  return size;
}

std::string hosts_text(const Job& job) {
  const std::vector<std::string>& hosts = job.last_attempt()->placement.hosts;
  return hosts.size() > 4 ? report::counted(std::ssize(hosts), "node") : fmt::format("{}", fmt::join(hosts, ","));
}

// It is in an engine's queue, or is being submitted to one, and has no nodes yet.
bool is_pending(const Job& job) {
  return job.status == JobStatus::running && job.last_attempt()->placement.hosts.empty();
}

std::string_view word_for(const Job& job) {
  if (job.status == JobStatus::queued && job.failures() > 0) return "retrying";
  return is_pending(job) ? "pending" : name_of(job.status);
}

std::string running_line(const Job& job, Time now) {
  if (is_pending(job)) return fmt::format("pending   {} {}", job.plan.name, report::cause_text(job));
  std::string line =
      fmt::format("running   {} on {}, {}", job.plan.name, hosts_text(job), report::duration_text(job, now));
  if (const Metrics& metrics = job.last_attempt()->metrics; metrics.steps > 0) {
    line +=
        fmt::format(", {}, loss {}", report::counted(metrics.steps, "step"), report::number_text(metrics.last_loss));
  }
  return line;
}

}  // namespace

Progress::Progress() : live_(is_terminal(STDERR_FILENO)), style_(style_for(STDERR_FILENO)) {}

Progress::~Progress() { draw("", ""); }

void Progress::update(const Pipeline& pipeline, Time now) {
  std::string lasting;
  for (const Job& job : pipeline.jobs) {
    if (job.status == JobStatus::queued && job.attempts.empty()) continue;
    const Shown shown{word_for(job), job.attempts.size(),
                      job.status == JobStatus::running ? report::cause_text(job) : ""};
    const bool changed = std::exchange(seen_[job.id], shown) != shown;
    if (changed && (job.ended() || !live_)) lasting += change_line(job, now);
  }
  if (lasting.empty() && std::chrono::abs(now - drawn_at_) < 200ms) return;
  drawn_at_ = now;
  draw(lasting, live_ && !pipeline.ended() ? live_block(pipeline, now) : "");
}

void Progress::say(const std::string& line) { draw(style_.paint(report::Tone::plain, line) + "\n", block_); }

std::string Progress::change_line(const Job& job, Time now) const {
  std::string detail = job.plan.name;
  if (job.status == JobStatus::running && !is_pending(job)) detail += " on " + hosts_text(job);
  if (job.status == JobStatus::running && job.failures() > 0) detail += ", as a retry";
  if (job.ended() && !job.attempts.empty() && job.last_attempt()->started_at)
    detail += " after " + report::duration_text(job, now);
  if (const std::string cause = report::cause_text(job); !cause.empty()) detail += ": " + cause;
  const std::string word = std::string(word_for(job)) + report::excused_text(job.excused());
  return fmt::format("{} {}\n", style_.paint(report::tone_of(job), fmt::format("{:9}", word)),
                     style_.paint(report::Tone::plain, detail));
}

// No line may wrap and the block must fit the screen, or moving back up over it would go wrong.
std::string Progress::live_block(const Pipeline& pipeline, Time now) const {
  const winsize size = terminal_size();
  const auto fitted = [&](const std::string& line, report::Tone tone) {
    return style_.paint(tone, logs::shortened(logs::plain_text(line), std::max(size.ws_col - 4, 1))) + "\n";
  };
  std::string block;
  int rows_left = size.ws_row - 3;
  for (const Job& job : pipeline.jobs) {
    if (job.status == JobStatus::running && rows_left-- > 0) {
      block += fitted(running_line(job, now), report::Tone::plain);
    }
  }
  return block + fitted(fmt::format("{}: {}", to_short_text(now - pipeline.created_at), report::tally(pipeline)),
                        report::Tone::strong);
}

void Progress::draw(const std::string& lasting, std::string block) {
  if (lasting.empty() && block == block_) return;
  const auto rows = std::ranges::count(block_, '\n');
  print_aside((rows > 0 ? fmt::format("\r\x1b[{}A\x1b[J", rows) : "") + lasting + block);
  block_ = std::move(block);
}

}  // namespace meshci::cli
