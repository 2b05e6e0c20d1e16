#include "common/logs/lines.h"

#include <cstring>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include "common/core/text.h"
#include "common/logs/text.h"

namespace meshci::logs {
namespace {

// Which rank printed a line that reached the agent through a launcher such as torchrun.
std::optional<int> rank_by_prefix(std::string_view text, int node, int nodes, int ranks_per_node) {
  static const RE2 torch(R"(\[rank(\d{1,8})\]:)", RE2::Latin1);
  static const RE2 tee(R"(^\[default(\d{1,4})\]:)", RE2::Latin1);
  const re2::StringPiece piece(text.data(), text.size());
  int number = 0;
  // PyTorch's own prefix first: a rendezvous may have numbered the nodes otherwise than meshci did.
  const bool has_rank = has(text, "[rank") && RE2::PartialMatch(piece, torch, &number);
  if (has_rank && number < nodes * ranks_per_node) return number;
  if (text.starts_with('[') && RE2::PartialMatch(piece, tee, &number) && number < ranks_per_node) {
    return (node * ranks_per_node) + number;
  }
  return ranks_per_node == 1 ? std::optional(node) : std::nullopt;
}

const char* explain(StopReason reason) {
  switch (reason) {
    case StopReason::time_limit:
      return "the time limit was reached";
    case StopReason::cancelled:
      return "the pipeline was cancelled";
    case StopReason::peer_failed:
      return "another part of the job has failed";
    case StopReason::agent_signalled:
      return "an agent was told to end by a signal";
    case StopReason::stalled:
      return "the job has stopped making progress";
  }
  return "";
}

std::optional<int> rank_of(const Fact& fact) {
  if (const auto* exited = std::get_if<ProcessExited>(&fact)) return exited->rank;
  if (const auto* state = std::get_if<RankState>(&fact)) return state->rank;
  return std::nullopt;
}

// Each gives an empty text for what is not worth a line.
struct NoteText {
  int node;

  std::string operator()(const ProcessStarted& /*started*/) const { return ""; }
  std::string operator()(const Output& /*output*/) const { return ""; }
  std::string operator()(const ProcessExited& exited) const {
    if (exited.status.ok()) return "";
    const std::string who = exited.rank ? fmt::format("rank {}", *exited.rank) : fmt::format("node {}'s command", node);
    return fmt::format("{} {}{}", who, describe(exited.status), exited.stopped ? " after meshci stopped it" : "");
  }
  std::string operator()(const Stopping& stopping) const {
    return fmt::format("stopping node {}: {}", node, explain(stopping.reason));
  }
  std::string operator()(const OomKill& /*kill*/) const {
    return fmt::format("the kernel's out-of-memory killer ended a process on the machine of node {}", node);
  }
  std::string operator()(const AgentFailed& failed) const {
    return fmt::format("the agent of node {} failed: {}", node, replace_all(failed.message, "\n", " "));
  }
  std::string operator()(const PeersAbsent& absent) const {
    return fmt::format("node {} started no rank: after {} it was still waiting for node{} {}", node,
                       to_short_text(absent.waited), absent.nodes.size() > 1 ? "s" : "", fmt::join(absent.nodes, ", "));
  }
  std::string operator()(const NodeFinished& finished) const {
    std::string text;
    if (finished.strays_killed > 0) text += fmt::format("; stray processes ended: {}", finished.strays_killed);
    if (finished.bytes_dropped > 0) text += fmt::format("; bytes of output left out: {}", finished.bytes_dropped);
    return text.empty() ? "" : fmt::format("node {} finished{}", node, text);
  }
  std::string operator()(const Sample& /*sample*/) const { return ""; }
  std::string operator()(const Busy& /*busy*/) const { return ""; }
  std::string operator()(const Environment& /*environment*/) const { return ""; }
  std::string operator()(const CodeRecord& /*record*/) const { return ""; }
  std::string operator()(const RankState& state) const {
    std::string text = describe(state, node);
    for (const std::string& frame : state.stack) text += "\n    " + plain_text(frame);
    return state.no_stack.empty() ? text : text + "\n    no Python stack: " + plain_text(state.no_stack);
  }
  std::string operator()(const Answered& answered) const {
    return fmt::format("node {} was examined after {}", node, answered.inquiry.why);
  }
};

}  // namespace

void for_each_line(const Event& event, int nodes, int ranks_per_node, const LineVisitor& visit) {
  const auto* output = std::get_if<Output>(&event.fact);
  if (output == nullptr) {
    const std::string note = std::visit(NoteText{event.node}, event.fact);
    for (std::string_view rest = note; !rest.empty();) {
      visit({0, event.time, event.node, rank_of(event.fact), true, take_until(rest, '\n')});
    }
    return;
  }
  for (std::string_view rest = output->lines; !rest.empty();) {
    const std::string_view text = take_until(rest, '\n');
    const auto rank = output->rank ? output->rank : rank_by_prefix(text, event.node, nodes, ranks_per_node);
    visit({0, event.time, event.node, rank, false, text});
  }
}

std::string label_of(const Line& line) {
  if (line.is_note) return "[meshci]";
  return line.rank ? fmt::format("[rank {}]", *line.rank) : fmt::format("[node {}]", line.node);
}

std::string describe(ExitStatus status) {
  if (status.signal == 0) return fmt::format("exited with code {}", status.code);
  const char* name = sigabbrev_np(status.signal);
  return name != nullptr ? fmt::format("was killed by SIG{}", name)
                         : fmt::format("was killed by signal {}", status.signal);
}

}  // namespace meshci::logs
