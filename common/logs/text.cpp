#include "common/logs/text.h"

#include <algorithm>

#include <re2/re2.h>

namespace meshci::logs {
namespace {

constexpr char kEscape = '\x1b';

bool is_control(char letter) {
  return (static_cast<unsigned char>(letter) < ' ' && letter != '\t') || letter == '\x7f';
}

// `rest` follows an escape character. Returns how much of it belongs to the sequence.
std::size_t sequence_length(std::string_view rest) {
  if (rest.starts_with(']')) {  // A title or a link, which runs to a bell or to the next escape.
    return std::min(rest.find_first_of("\a\x1b"), rest.size());
  }
  if (!rest.starts_with('[')) return std::min<std::size_t>(1, rest.size());
  const auto is_final = [](char letter) { return letter >= '@' && letter <= '~'; };
  return std::min<std::size_t>(std::find_if(rest.begin() + 1, rest.end(), is_final) - rest.begin() + 1, rest.size());
}

}  // namespace

std::string plain_text(std::string_view text) {
  std::string plain;
  while (true) {
    const std::size_t clean = std::ranges::find_if(text, is_control) - text.begin();
    plain += text.substr(0, clean);
    if (clean == text.size()) return plain;
    const bool starts_sequence = text[clean] == kEscape;
    text.remove_prefix(clean + 1);
    if (starts_sequence) text.remove_prefix(sequence_length(text));
  }
}

std::string shown_text(std::string_view text) {
  static const RE2 hidden(R"(\xC2[\x80-\x9F]|\xE2\x80[\xAA-\xAE]|\xE2\x81[\xA6-\xA9])", RE2::Latin1);
  std::string shown(text);
  std::ranges::replace(shown, '\n', ' ');
  shown = plain_text(shown);
  RE2::GlobalReplace(&shown, hidden, "?");
  return shown;
}

std::string shortened(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return std::string(text);
  while (limit > 0 && (static_cast<unsigned char>(text[limit]) & 0xC0) == 0x80) --limit;
  return std::string(text.substr(0, limit)) + "...";
}

}  // namespace meshci::logs
