#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace meshci::triage {

// Returns words of which every match of this RE2 pattern contains at least one, ignoring case. Returns nothing if the
// pattern has no such words.
std::optional<std::vector<std::string>> words_needed_by(const std::string& pattern);

// Looks for many words at once, ignoring case. It is far quicker than any pattern, and so decides which are tried.
class LiteralPrefilter {
 public:
  struct Word {
    std::string text;
    unsigned owner = 0;
  };
  struct Hit {
    std::size_t end = 0;
    unsigned owner = 0;
  };

  explicit LiteralPrefilter(const std::vector<Word>& words);
  LiteralPrefilter(const LiteralPrefilter&) = delete;
  LiteralPrefilter& operator=(const LiteralPrefilter&) = delete;
  ~LiteralPrefilter();

  // Returns the hits in the order in which they end. Several threads may call it at once.
  std::vector<Hit> hits_in(std::string_view text) const;

 private:
  struct Database;
  std::unique_ptr<Database> database_;
};

}  // namespace meshci::triage
