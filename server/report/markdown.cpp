#include <algorithm>
#include <cctype>

#include "common/core/text.h"
#include "common/logs/text.h"
#include "server/report/outline.h"

namespace meshci::report {
namespace {

bool is_letter_at(std::string_view text, std::size_t at) {
  return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
}

// Whether GitHub or GitLab could take the character at `at`, with what follows, for a mention, a reference or an
// address: "@all", "#3", "!3", "&3", "%v1", "~bug", "$3", "GH-3", "JIRA-3", "[issue:3]", "https://" or "www.".
bool begins_reference(std::string_view text, std::size_t at) {
  const std::string_view before = text.substr(0, at + 1);
  const std::string_view after = text.substr(at + 1);
  const auto is_next = [&](std::string_view any) { return !after.empty() && has(any, after.substr(0, 1)); };
  const std::string end = lower_case(before.substr(before.size() - std::min<std::size_t>(before.size(), 3)));
  switch (text[at]) {
    case '@':
      return true;
    case ':':
      return after.starts_with("//") || (is_letter_at(after, 0) && has(before.substr(before.rfind(' ') + 1), "["));
    case '-':
      return is_next("0123456789") && at > 0 &&
             (end == "gh-" || end == "gl-" || text[at - 1] == '\\' ||
              std::isupper(static_cast<unsigned char>(text[at - 1])) != 0);
    default:
      return (has("#!&%~$", text.substr(at, 1)) && (is_letter_at(after, 0) || is_next("\"#<"))) ||
             (end == "www" && is_next("."));
  }
}

}  // namespace

// Both providers look for references after they have undone escapes. So these two break each with a word joiner, which
// does not show.

std::string title_text(std::string_view text) {
  const std::string plain = logs::shown_text(text);
  std::string broken;
  for (std::size_t at = 0; at < plain.size(); ++at) {
    broken += plain[at];
    if (begins_reference(plain, at)) broken += "\u2060";
  }
  return broken;
}

std::string markdown_text(std::string_view text) {
  const std::string plain = logs::shown_text(text);
  std::string escaped;
  for (std::size_t at = 0; at < plain.size(); ++at) {
    const char letter = plain[at];
    // Inside a word, an underscore is only itself.
    const bool is_inert = letter == '_' && is_letter_at(plain, at - 1) && is_letter_at(plain, at + 1);
    const bool is_quick_action = letter == '/' && at == 0;
    if ((has("\\`*_[]|~$", {&letter, 1}) && !is_inert) || is_quick_action) escaped += '\\';
    escaped += letter == '<' ? "&lt;" : letter == '>' ? "&gt;" : letter == '&' ? "&amp;" : std::string(1, letter);
    if (begins_reference(plain, at)) escaped += "&#8288;";
  }
  return escaped;
}

std::string markdown_code(std::string_view text) {
  const std::string plain = logs::shown_text(text);
  // Two backticks with nothing between them would open a span, and so turn the next one inside out.
  if (plain.empty()) return "";
  std::string fence = "`";
  while (has(plain, fence)) fence += '`';
  const char* gap = fence.size() > 1 ? " " : "";
  return fence + gap + plain + gap + fence;
}

std::string markdown_link(std::string_view url) {
  const bool is_web = (url.starts_with("https://") || url.starts_with("http://")) &&
                      url.find_first_of(" \t<>") == std::string_view::npos && logs::shown_text(url) == url;
  return is_web ? "<" + std::string(url) + ">" : markdown_text(url);
}

}  // namespace meshci::report
