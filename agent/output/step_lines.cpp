#include "agent/output/step_lines.h"

#include <algorithm>
#include <cstring>
#include <set>

namespace meshci::agent {
namespace {

// memmem is used because find() would stop at every occurrence of the first letter.
std::size_t find_word(std::string_view text, std::string_view word, std::size_t from) {
  const void* found = ::memmem(text.data() + from, text.size() - from, word.data(), word.size());
  return found == nullptr ? text.size() : static_cast<const char*>(found) - text.data();
}

// `line` is in lower case, and ends in a newline.
bool mentions_non_finite(std::string_view line) {
  const auto is_letter = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  for (const std::string_view word : {"nan", "inf", "infinity", "null"}) {
    for (std::size_t at = 0; (at = find_word(line, word, at)) < line.size(); at += word.size()) {
      const std::string_view rest = line.substr(at + word.size());
      // Every Megatron step line says "nan iterations:   0".
      if (!rest.empty() && !is_letter(rest[0]) && !rest.starts_with(" iterations:   0")) return true;
    }
  }
  return false;
}

}  // namespace

StepLineFilter::StepLineFilter(const std::vector<std::string>& words, StepLineLimits limits) : left_(limits) {
  words_.insert(words_.end(), words.begin(), words.end());
}

std::string StepLineFilter::keep(std::string_view lines) {
  std::string kept;
  if (left_.non_finite_bytes <= 0) return kept;
  std::string lower(lines);
  for (char& letter : lower) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + ('a' - 'A')) : letter;
  const auto end_of_line = [&](std::size_t at) { return std::min(lines.find('\n', at), lines.size() - 1) + 1; };
  std::set<std::size_t> starts;
  for (const std::string& word : words_) {
    for (std::size_t at = 0; (at = find_word(lower, word, at)) < lower.size(); at = end_of_line(at))
      starts.insert(at == 0 ? 0 : lines.rfind('\n', at - 1) + 1);
  }
  for (const std::size_t start : starts) {
    const std::string_view line = lines.substr(start, end_of_line(start) - start);
    if (left_.bytes > 0 && left_.lines > 0) {
      left_.bytes -= std::ssize(line);
      --left_.lines;
    } else if (left_.non_finite_bytes > 0 && mentions_non_finite(std::string_view(lower).substr(start, line.size()))) {
      left_.non_finite_bytes -= std::ssize(line);
    } else {
      continue;
    }
    kept += line;
  }
  return kept;
}

}  // namespace meshci::agent
