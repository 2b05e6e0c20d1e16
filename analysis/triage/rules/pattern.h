#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <re2/re2.h>

#include "common/core/text.h"

namespace meshci::triage {

// An RE2 over bytes, so that `.` also matches what is not UTF-8. Its time is linear in the text, whatever the pattern.
class Pattern : public RE2 {
 public:
  explicit Pattern(const std::string& source) : RE2(source, RE2::Latin1) {}

  template <class... Capture>
  bool is_in(std::string_view text, Capture*... captures) const {
    return PartialMatch(re2::StringPiece(text.data(), text.size()), *this, captures...);
  }

  // Returns the first match and then its groups, as parts of `text`, or nothing if there is no match.
  std::vector<std::string_view> groups_in(std::string_view text) const {
    std::vector<std::string_view> groups;
    if (!is_in(text)) return groups;  // This test is several times quicker without the groups.
    std::vector<re2::StringPiece> pieces(NumberOfCapturingGroups() + 1);
    Match({text.data(), text.size()}, 0, text.size(), UNANCHORED, pieces.data(), static_cast<int>(pieces.size()));
    groups.reserve(pieces.size());
    for (const re2::StringPiece piece : pieces) groups.emplace_back(piece.data(), piece.size());
    return groups;
  }
};

}  // namespace meshci::triage
