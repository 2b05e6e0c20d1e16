#include "server/api/log_reader.h"

#include <deque>

#include <re2/re2.h>

#include "common/logs/log_file.h"
#include "common/logs/text.h"

namespace meshci::api {
namespace {

constexpr std::size_t kPageBytes = 4 << 20;
constexpr std::size_t kBytesAtOnce = 32 << 20;
constexpr std::size_t kBytesALine = 32;  // What a line costs besides its text.
constexpr int kFramesAtOnce = 256;

// About what a line takes as JSON, in which a control character is up to six bytes.
std::size_t json_bytes(const report::LogLine& line) {
  constexpr std::size_t kOtherFields = 96;
  const std::size_t controls = std::ranges::count_if(line.text, [](unsigned char letter) { return letter < ' '; });
  return kOtherFields + line.text.size() + (5 * controls);
}

}  // namespace

bool LogReader::wants(const logs::Line& line) const {
  // A rank has its own lines, and those of its node's launcher that could be any rank's.
  if (rank && (line.rank ? line.rank != rank : line.node != *rank / ranks_per_node)) return false;
  if (!search) return true;
  // What the reader sees has no escape sequences, and one may stand in the middle of a phrase.
  return line.text.find('\x1b') == std::string_view::npos
             ? RE2::PartialMatch({line.text.data(), line.text.size()}, *search)
             : RE2::PartialMatch(logs::plain_text(line.text), *search);
}

bool LogReader::read(const store::Store& store, std::int64_t& from,
                     const std::function<bool(const logs::Line&)>& take) const {
  const std::vector<LogFrame> frames = store.attempts.frames_of(attempt_id, from, kFramesAtOnce);
  bool has_room = true;
  std::size_t bytes = 0;
  for (const LogFrame& frame : frames) {
    if (!has_room || bytes > kBytesAtOnce) return true;
    logs::read_frame(store.state().log(key), frame, [&](const logs::Line& line) {
      if (line.number < from || !has_room) return;
      from = line.number + 1;
      bytes += line.text.size() + kBytesALine;
      has_room = !wants(line) || take(line);
    });
  }
  return frames.size() == kFramesAtOnce || (!frames.empty() && from < frames.back().end_line());
}

LogReader::Page LogReader::page_from(const store::Store& store, std::int64_t from, int limit) const {
  Page page;
  std::size_t bytes = 0;
  const bool has_more = read(store, from, [&](const logs::Line& line) {
    bytes += json_bytes(page.lines.emplace_back(report::log_line(line)));
    return std::ssize(page.lines) < limit && bytes < kPageBytes;
  });
  if (has_more) page.next = from;
  return page;
}

LogReader::Page LogReader::page_before(const store::Store& store, std::int64_t before, int limit) const {
  std::deque<report::LogLine> kept;
  std::size_t kept_bytes = 0;
  std::size_t bytes = 0;
  const auto has_room = [&] { return std::ssize(kept) < limit && kept_bytes < kPageBytes; };
  before = std::min(before, total_lines(store) + 1);
  for (int frames = 0; before > 1 && has_room() && bytes <= kBytesAtOnce && frames < kFramesAtOnce; ++frames) {
    const LogFrame frame = store.attempts.frames_of(attempt_id, before - 1, 1).at(0);
    std::deque<report::LogLine> last;
    logs::read_frame(store.state().log(key), frame, [&](const logs::Line& line) {
      bytes += line.text.size() + kBytesALine;
      if (line.number >= before || !wants(line)) return;
      last.push_back(report::log_line(line));
      if (std::ssize(last) > limit) last.pop_front();
    });
    for (; !last.empty() && has_room(); last.pop_back()) {
      kept_bytes += json_bytes(kept.emplace_front(std::move(last.back())));
      before = kept.front().number;
    }
    if (has_room()) before = frame.first_line;
  }
  return {{kept.begin(), kept.end()}, before > 1 ? std::optional(before) : std::nullopt};
}

std::int64_t LogReader::total_lines(const store::Store& store) const { return store.listings.lines_of(attempt_id); }

Result<std::shared_ptr<const RE2>> search_for(const std::string& text) {
  RE2::Options options(RE2::Quiet);
  options.set_literal(true);
  options.set_case_sensitive(false);
  auto pattern = std::make_shared<const RE2>(text, options);
  if (!pattern->ok()) return fail({.message = "'search' is not UTF-8"});
  return pattern;
}

}  // namespace meshci::api
