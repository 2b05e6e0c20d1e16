#include "agent/output/output_stream.h"

#include <utility>

namespace meshci::agent {

std::string OutputStream::add(std::string_view bytes) {
  const std::size_t whole = bytes.rfind('\n') + 1;  // This is 0 if there is no newline.
  std::string lines;
  if (whole > 0) lines = std::exchange(partial_, {}).append(bytes.substr(0, whole));
  partial_ += bytes.substr(whole);
  if (partial_.size() >= limits_.line_bytes) lines += std::exchange(partial_, {}) + '\n';

  if (is_past_head()) return keep_as_tail(std::move(lines));
  bytes_passed_ += std::ssize(lines);
  // find() is vectorised, and std::count at -O2 is not.
  for (std::size_t at = 0; at < lines.size(); at = lines.find('\n', at) + 1) ++lines_passed_;
  return lines;
}

std::string OutputStream::take_redrawn() {
  const std::size_t end = partial_.rfind('\r');
  if (end == std::string::npos || end == 0) return {};
  const std::string bytes = std::exchange(partial_, {});
  return add(bytes.substr(0, end) + '\n' + bytes.substr(end + 1));
}

std::vector<std::string> OutputStream::finish() {
  std::vector<std::string> chunks(std::make_move_iterator(tail_.begin()), std::make_move_iterator(tail_.end()));
  tail_.clear();
  tail_size_ = 0;
  if (!partial_.empty()) chunks.push_back(std::exchange(partial_, {}) + '\n');
  return chunks;
}

std::string OutputStream::keep_as_tail(std::string lines) {
  std::string steps;
  if (lines.empty()) return steps;
  tail_size_ += lines.size();
  tail_.push_back(std::move(lines));
  // The result has to fit in one record of the spool. Any excess leaves the tail at the next call.
  while (tail_size_ - tail_.front().size() >= limits_.tail_bytes && steps.size() <= limits_.line_bytes / 2) {
    tail_size_ -= tail_.front().size();
    bytes_dropped_ += std::ssize(tail_.front());
    steps += steps_.keep(tail_.front());
    tail_.pop_front();
  }
  bytes_dropped_ -= std::ssize(steps);
  return steps;
}

}  // namespace meshci::agent
