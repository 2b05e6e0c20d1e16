#include <cctype>

#include "common/logs/text.h"
#include "server/report/outline.h"

namespace meshci::report {

std::string markdown_text(std::string_view text) {
  const std::string plain = logs::shown_text(text);
  const auto is_letter = [&](std::size_t at) {
    return at < plain.size() && std::isalnum(static_cast<unsigned char>(plain[at])) != 0;
  };
  std::string escaped;
  for (std::size_t at = 0; at < plain.size(); ++at) {
    const char letter = plain[at];
    if (letter == '<' || letter == '>' || letter == '&') {
      escaped += letter == '<' ? "&lt;" : letter == '>' ? "&gt;" : "&amp;";
      continue;
    }
    // Inside a word, an underscore is only itself.
    const bool is_inert = letter == '_' && is_letter(at - 1) && is_letter(at + 1);
    if (std::string_view("\\`*_[]|~$").find(letter) != std::string_view::npos && !is_inert) escaped += '\\';
    escaped += letter;
    // GitHub and GitLab find mentions, and "frame #3", after they have undone escapes. A word joiner does not show.
    if (letter == '@' || (letter == '#' && is_letter(at + 1))) escaped += "&#8288;";
  }
  return escaped;
}

std::string markdown_code(std::string_view text) {
  const std::string plain = logs::shown_text(text);
  std::string fence = "`";
  while (plain.find(fence) != std::string::npos) fence += '`';
  const char* gap = fence.size() > 1 ? " " : "";
  return fence + gap + plain + gap + fence;
}

}  // namespace meshci::report
