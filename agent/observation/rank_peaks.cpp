#include "agent/observation/rank_peaks.h"

#include <set>
#include <string>

#include "agent/system/file_access.h"
#include "common/core/text.h"

namespace meshci::agent {
namespace {

constexpr std::size_t kMostPeakBytes = 1 << 20;  // Of one read.
constexpr double kBytesPerGib = 1 << 30;

}  // namespace

std::vector<RankPeak> RankPeaks::take_risen() {
  std::string text = head_of(file_, kMostPeakBytes, offset_);
  text.resize(text.rfind('\n') + 1);
  offset_ += std::ssize(text);
  std::set<std::optional<int>> risen;
  // A line has a rank, a tab and a count of bytes. One that a full disk has cut runs into the next, and is no number.
  for (std::string_view line : split(text, '\n')) {
    std::optional<int> rank = parse_number<int>(take_until(line, '\t'));
    const std::int64_t bytes = parse_number<std::int64_t>(line).value_or(0);
    if (rank && (*rank < ranks_.first || *rank >= ranks_.first + ranks_.count)) rank.reset();
    if (bytes <= bytes_[rank]) continue;
    bytes_[rank] = bytes;
    risen.insert(rank);
  }
  std::vector<RankPeak> peaks;
  peaks.reserve(risen.size());
  for (const auto rank : risen) peaks.push_back({rank, static_cast<double>(bytes_[rank]) / kBytesPerGib});
  return peaks;
}

}  // namespace meshci::agent
