#include "analysis/triage/scan/skim.h"

#include <algorithm>
#include <deque>
#include <future>
#include <optional>

namespace meshci::triage {
namespace {

constexpr auto kNowhere = std::string_view::npos;
// The lines before a clue say at which step it came, and often why.
constexpr int kLinesOfLookBack = 20;

std::int64_t count_lines(std::string_view text) {
  // Compilers vectorise this loop because each run has a fixed length and a narrow sum.
  constexpr std::size_t kRun = 240;
  std::int64_t count = 0;
  for (; text.size() >= kRun; text.remove_prefix(kRun)) {
    const char* run = text.data();
    std::uint8_t in_run = 0;
    for (std::size_t at = 0; at < kRun; ++at) in_run += static_cast<std::uint8_t>(run[at] == '\n');
    count += in_run;
  }
  return count + std::ranges::count(text, '\n');
}

// Cuts a stream into blocks of whole lines. A longer line comes in pieces that overlap, so that no message is cut in
// two.
class Blocks {
 public:
  Blocks(const ByteSource& source, std::size_t size) : source_(source), size_(size) {}

  // Returns false at the end. `block` may be a used one, which saves clearing its memory.
  bool next(std::string& block) {
    if (ended_) return false;
    block.resize(size_);
    std::ranges::copy(rest_, block.begin());
    const std::size_t filled = rest_.size() + source_(std::span(block).subspan(rest_.size()));
    ended_ = filled < size_;
    block.resize(filled);
    // A progress bar begins each drawing with a CR, and a log whose lines end in one does not.
    if (!ends_lines_with_cr_) ends_lines_with_cr_ = !block.starts_with('\r') && block.find('\n') == kNowhere;
    if (*ends_lines_with_cr_) std::ranges::replace(block, '\r', '\n');
    if (ended_) return true;
    const std::size_t end = block.rfind('\n') + 1;
    const std::size_t overlap = std::min(size_ / 64, block.size());
    const bool is_cut = block.size() - end > size_ / 2;
    rest_ = block.substr(is_cut ? block.size() - overlap : end);
    if (!is_cut) block.resize(end);
    return true;
  }

 private:
  const ByteSource& source_;
  std::size_t size_;
  std::string rest_;
  bool ended_ = false;
  std::optional<bool> ends_lines_with_cr_;
};

constexpr unsigned kTrouble = 0;
constexpr unsigned kNonFinite = 1;

// Returns null if some rule has no words to look for, in which case every line must be read.
std::unique_ptr<LiteralPrefilter> triggers_of(const RuleBook& rules) {
  auto words = rules.trigger_words();
  if (!words) return nullptr;
  for (LiteralPrefilter::Word& word : *words) word.owner = kTrouble;
  words->insert(words->end(), {{"Traceback (most recent", kTrouble}, {"exitcode", kTrouble}});
  for (std::string& word : Progress::non_finite_words(rules.steps())) words->push_back({std::move(word), kNonFinite});
  return std::make_unique<LiteralPrefilter>(*words);
}

class Skimmer {
 public:
  Skimmer(const RuleBook& rules, FileContext file) : number_(file.first_line), scanner_(rules, std::move(file)) {}

  void read(std::string_view block) {
    if (start_.empty()) start_ = block.substr(0, kStartBytes);
    while (!block.empty()) block.remove_prefix(read_line(block));
  }

  void skim(std::string_view block, const std::vector<LiteralPrefilter::Hit>& hits) {
    std::size_t done = read_while_needed(block, 0);
    std::size_t looked_at = 0;
    for (const LiteralPrefilter::Hit& hit : hits) {
      if (hit.end <= std::max(done, looked_at) || (hit.owner == kNonFinite && scanner_.loss_is_non_finite())) continue;
      const std::size_t start = block.find_last_of("\r\n", hit.end - 1) + 1;
      looked_at = std::min(block.find_first_of("\r\n", hit.end), block.size());
      if (hit.owner != kNonFinite && !scanner_.is_of_interest(block.substr(start, looked_at - start))) continue;
      const std::size_t from = std::max(done, look_back(block, start));
      skip(block.substr(done, from - done));
      for (done = from; done < looked_at;) done += read_line(block.substr(done));
      done = read_while_needed(block, done);
    }
    skip(block.substr(done));
  }

  ScannedLog finish() && {
    ScannedLog scanned = std::move(scanner_).finish();
    scanned.start = std::move(start_);
    return scanned;
  }

 private:
  static std::size_t look_back(std::string_view block, std::size_t start) {
    for (int lines = 0; lines < kLinesOfLookBack && start > 1; ++lines)
      start = block.find_last_of("\r\n", start - 2) + 1;
    return start > 1 ? start : 0;
  }

  // Returns how many bytes it took.
  std::size_t read_line(std::string_view text) {
    const std::size_t end = text.find('\n');
    scanner_.add({.number = number_, .text = text.substr(0, end)});
    if (end == kNowhere) return text.size();
    ++number_;
    return end + 1;
  }

  std::size_t read_while_needed(std::string_view block, std::size_t done) {
    while (done < block.size() && scanner_.needs_every_line()) done += read_line(block.substr(done));
    return done;
  }

  void skip(std::string_view text) {
    const std::int64_t lines = count_lines(text);
    number_ += lines;
    scanner_.skip(lines);
  }

  std::int64_t number_;
  Scanner scanner_;
  std::string start_;
};

// A block that is being searched on another thread, until it is known whether it is among the last.
struct Waiting {
  std::string text;
  // It is declared after `text`, so that the search ends before the text is freed.
  std::future<std::vector<LiteralPrefilter::Hit>> hits;
};

}  // namespace

ScannedLog skim(const ByteSource& source, const RuleBook& rules, SkimSizes sizes, FileContext file) {
  Blocks blocks(source, sizes.block);
  Skimmer skimmer(rules, std::move(file));
  std::string block;
  for (std::size_t count = 0; count < sizes.head_blocks && blocks.next(block); ++count) skimmer.read(block);
  constexpr std::size_t kSearchedAtOnce = 4;
  std::unique_ptr<LiteralPrefilter> triggers;
  std::deque<Waiting> waiting;
  const auto take_first = [&](bool is_among_the_last) {
    Waiting& first = waiting.front();
    first.hits.valid() && !is_among_the_last ? skimmer.skim(first.text, first.hits.get()) : skimmer.read(first.text);
    first.hits = {};
    block = std::move(first.text);
    waiting.pop_front();
  };
  for (std::size_t count = 0; blocks.next(block); ++count) {
    waiting.push_back({std::exchange(block, {}), {}});
    if (count == sizes.tail_blocks) triggers = triggers_of(rules);
    for (Waiting& one : waiting) {
      if (!triggers || one.hits.valid()) continue;
      one.hits = std::async(std::launch::async | std::launch::deferred, &LiteralPrefilter::hits_in, triggers.get(),
                            std::string_view(one.text));
    }
    if (waiting.size() > sizes.tail_blocks + kSearchedAtOnce) take_first(false);
  }
  while (!waiting.empty()) take_first(waiting.size() <= sizes.tail_blocks);
  return std::move(skimmer).finish();
}

}  // namespace meshci::triage
