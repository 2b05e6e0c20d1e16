#include "agent/observation/last_lines.h"

#include "common/core/text.h"

namespace meshci::agent {
namespace {

constexpr std::size_t kLongestKept = 500;

std::optional<int> number_after(std::string_view prefix, std::string_view line) {
  if (!line.starts_with(prefix)) return std::nullopt;
  int number = 0;
  const char* const end = line.data() + line.size();
  const auto [after, error] = std::from_chars(line.data() + prefix.size(), end, number);
  return error == std::errc{} && std::string_view(after, end).starts_with("]:") ? std::optional(number) : std::nullopt;
}

// Returns the last line that is not blank. For a progress bar, that is its latest redraw.
std::string_view last_line_of(std::string_view lines) {
  lines = trimmed(lines);
  return lines.substr(lines.find_last_of("\r\n") + 1);
}

}  // namespace

void LastLines::add(std::optional<int> rank, std::string_view lines, Clock::time_point now) {
  const auto keep = [&](std::optional<int> whose, std::string_view line) {
    if (line.empty()) return;
    Last& last = last_[whose];
    last.text = line.substr(0, kLongestKept);
    last.at = now;
  };
  keep(rank, last_line_of(lines));
  if (rank) return;
  std::vector<std::string_view> latest(ranks_.count);
  while (!lines.empty()) {
    const std::string_view line = take_until(lines, '\n');
    if (const auto local = local_rank_of(line)) latest[*local] = line;
  }
  for (int local = 0; local < ranks_.count; ++local) keep(ranks_.first + local, latest[local]);
}

void LastLines::fill(RankState& state, Clock::time_point now) const {
  const auto last = last_.find(state.rank);
  if (last == last_.end()) return;
  state.last_line = last->second.text;
  state.quiet_s = std::chrono::duration<double>(now - last->second.at).count();
}

std::optional<int> LastLines::local_rank_of(std::string_view line) const {
  if (ranks_.count == 1) return 0;
  auto local = number_after("[default", line);
  if (const auto global = number_after("[rank", line); global >= ranks_.first) local = *global - ranks_.first;
  return local >= 0 && local < ranks_.count ? local : std::nullopt;
}

}  // namespace meshci::agent
