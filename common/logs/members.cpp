#include <algorithm>

#include "common/core/text.h"
#include "common/logs/figures.h"

namespace meshci::logs {
namespace {

// The place of the quote that closes the one at `at`, or the end.
std::size_t closing_quote(std::string_view text, std::size_t at) {
  const char quote = text[at++];
  while (at < text.size() && text[at] != quote) at += text[at] == '\\' ? 2 : 1;
  return std::min(at, text.size());
}

void add_member(std::string_view text, std::vector<Member>& members) {
  text = trimmed(text);
  if (!text.starts_with('"') && !text.starts_with('\'')) return;
  const std::size_t end = closing_quote(text, 0);
  const std::string_view rest = trimmed(text.substr(std::min(end + 1, text.size())));
  if (rest.starts_with(':')) members.push_back({text.substr(1, end - 1), trimmed(rest.substr(1))});
}

}  // namespace

std::optional<std::vector<Member>> members_of(std::string_view text) {
  std::vector<Member> members;
  int depth = 0;
  for (std::size_t at = 0, start = 1; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"' || letter == '\'') at = closing_quote(text, at);
    if (letter == '{' || letter == '[' || letter == '(') ++depth;
    if (letter == '}' || letter == ']' || letter == ')') --depth;
    if (depth > 1 || (depth == 1 && letter != ',')) continue;
    add_member(text.substr(start, at - start), members);
    if (depth < 1) return members;
    start = at + 1;
  }
  return std::nullopt;
}

std::string_view value_at(const std::vector<Member>& members, std::string_view key) {
  const auto found = std::find_if(members.rbegin(), members.rend(), [&](const Member& one) { return one.key == key; });
  return found == members.rend() ? std::string_view() : found->value;
}

}  // namespace meshci::logs
