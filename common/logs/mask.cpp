#include "common/logs/mask.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "common/core/text.h"

namespace meshci::logs {
namespace {

constexpr std::size_t kPartBytes = 10;
constexpr std::size_t kShortestEnd = 6;

std::vector<std::string> lines_of(const std::string& secret) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(secret, '\n')) lines.emplace_back(trimmed(line));
  return lines;
}

bool is_long(const std::string& line) { return line.size() >= kShortestSecret; }
bool is_in_a_word(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; }
bool is_line_break(char letter) { return letter == '\n' || letter == '\r'; }

}  // namespace

// The bytes of a text that are to be hidden.
class Mask::Marks {
 public:
  explicit Marks(std::size_t size) : size_(size) {}

  void add(std::size_t begin, std::size_t end) {
    is_hidden_.resize(size_);
    for (std::size_t at = begin; at < end; ++at) is_hidden_[at] = true;
  }

  // Line breaks stay, since a line's number must not depend on what was masked.
  void hide_in(std::string& text) const {
    if (is_hidden_.empty()) return;
    std::string masked;
    bool was_hidden = false;
    for (std::size_t at = 0; at < size_; ++at) {
      const bool is_hidden = is_hidden_[at] && !is_line_break(text[at]);
      if (!is_hidden) masked += text[at];
      if (is_hidden && !was_hidden) masked += "***";
      was_hidden = is_hidden;
    }
    text = std::move(masked);
  }

 private:
  std::size_t size_;
  std::vector<bool> is_hidden_;  // Empty until one is.
};

bool can_be_masked(const std::string& secret) {
  const std::vector<std::string> lines = lines_of(secret);
  return std::ranges::any_of(lines, is_long) && std::ranges::all_of(lines, [](const std::string& line) {
           return is_long(line) || std::ranges::none_of(line, is_in_a_word);
         });
}

Mask::Mask(const std::vector<std::string>& secrets) {
  for (const std::string& secret : secrets) {
    for (std::string& line : lines_of(secret)) {
      if (is_long(line)) {
        pieces_.push_back(std::move(line));
      } else if (std::ranges::any_of(line, is_in_a_word)) {
        words_.push_back(std::move(line));
      }
    }
  }
  for (const std::string_view piece : pieces_) {
    const std::size_t size = std::min(piece.size(), kPartBytes);
    for (std::size_t at = 0; at + size <= piece.size(); ++at) {
      parts_.insert(piece.substr(at, size));
      filter_.set(filter_slot(&piece[at]));
    }
    for (std::size_t end = kShortestEnd; end < size; ++end) {
      heads_.insert(piece.substr(0, end));
      tails_.insert(piece.substr(piece.size() - end));
    }
  }
}

std::size_t Mask::filter_slot(const char* bytes) {
  std::uint64_t word = 0;
  static_assert(sizeof word <= kShortestSecret);
  std::memcpy(&word, bytes, sizeof word);
  return (word * 0x9E3779B97F4A7C15) >> (64 - kFilterBits);
}

// It searches the text with its line breaks taken out.
void Mask::mark_parts(std::string_view text, Marks& marks) const {
  std::string joined(text);
  std::erase_if(joined, is_line_break);
  std::size_t in_text = 0;  // The offset in `text` of the byte that is at `in_joined` in `joined`.
  std::size_t in_joined = 0;
  for (std::size_t at = 0; at + kShortestSecret <= joined.size(); ++at) {
    if (!filter_[filter_slot(&joined[at])]) continue;
    std::size_t size = std::min(kPartBytes, joined.size() - at);
    while (size >= kShortestSecret && !parts_.contains({&joined[at], size})) --size;
    if (size < kShortestSecret) continue;
    for (; in_joined < at; ++in_text) in_joined += is_line_break(text[in_text]) ? 0 : 1;
    std::size_t end = in_text;
    for (; size > 0; ++end) size -= is_line_break(text[end]) ? 0 : 1;
    marks.add(in_text, end);
  }
}

void Mask::mark_line_ends(std::string_view text, Marks& marks) const {
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = std::find_if(text.begin() + begin, text.end(), is_line_break) - text.begin();
    for (std::size_t size = kShortestEnd; size < kPartBytes && size <= end - begin; ++size) {
      if (heads_.contains(text.substr(end - size, size))) marks.add(end - size, end);
      if (tails_.contains(text.substr(begin, size))) marks.add(begin, begin + size);
    }
  }
}

void Mask::mark_words(std::string_view text, Marks& marks) const {
  for (const std::string& word : words_) {
    for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
      const std::size_t end = at + word.size();
      if ((at == 0 || !is_in_a_word(text[at - 1])) && (end == text.size() || !is_in_a_word(text[end])))
        marks.add(at, end);
    }
  }
}

// All are found first, so that masking one does not leave the rest of another that overlaps it.
void Mask::apply(std::string& text) const {
  Marks marks(text.size());
  if (!pieces_.empty()) {
    mark_parts(text, marks);
    mark_line_ends(text, marks);
  }
  mark_words(text, marks);
  marks.hide_in(text);
}

void Mask::apply(Event& event) const {
  if (auto* output = std::get_if<Output>(&event.fact)) apply(output->lines);
  if (auto* failure = std::get_if<AgentFailed>(&event.fact)) apply(failure->message);
  if (auto* state = std::get_if<RankState>(&event.fact)) {
    // The agent keeps only the beginning of a long line.
    std::string& line = state->last_line;
    apply(line);
    if (const std::size_t cut = unfinished_bytes(line); cut > 2) line.replace(line.size() - cut, cut, "***");
    apply(state->no_stack);
    for (std::string& frame : state->stack) apply(frame);
  }
  if (auto* environment = std::get_if<Environment>(&event.fact)) {
    for (auto& package : environment->packages) apply(package.second);
    for (auto& version : environment->versions) apply(version.second);
  }
  // A job may look for a file whose name holds a secret. What it imports is the tree's own code, and a masked name of
  // that would hide a change to it.
  if (auto* record = std::get_if<CodeRecord>(&event.fact)) {
    apply(record->gap_detail);
    for (std::set<std::string>* paths : {&record->opened, &record->listed}) {
      for (std::string path : std::exchange(*paths, {})) {
        apply(path);
        paths->insert(std::move(path));
      }
    }
  }
}

std::size_t Mask::unfinished_bytes(std::string_view text) const {
  std::size_t most = 0;
  for (const auto* secrets : {&pieces_, &words_}) {
    for (const std::string_view secret : *secrets) {
      for (std::size_t size = std::min(secret.size() - 1, text.size()); size > most; --size) {
        if (text.ends_with(secret.substr(0, size))) most = size;
      }
    }
  }
  return most;
}

}  // namespace meshci::logs
