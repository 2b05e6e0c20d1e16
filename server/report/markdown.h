#pragma once

// Text from logs, recipes and commits, made to stay text on a page that renders Markdown.

#include <string>
#include <string_view>

namespace meshci::report {

enum class Medium { text, markdown };

// For the middle of a line. It can open no link, image, tag, table cell or formula, and mentions nobody.
std::string markdown_text(std::string_view text);

std::string markdown_code(std::string_view text);

}  // namespace meshci::report
