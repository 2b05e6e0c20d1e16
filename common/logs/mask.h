#pragma once

#include <bitset>
#include <string>
#include <unordered_set>
#include <vector>

#include "common/core/event.h"
#include "common/core/recipe.h"

namespace meshci::logs {

constexpr std::size_t kShortestSecret = 8;

// Whether each of its lines is long enough, or is only punctuation.
bool can_be_masked(const std::string& secret);

// Replaces secrets with ***. Each line of a secret counts alone. Programs wrap, shorten and colour what they print, so
// these count too: any ten bytes of a secret, even with line breaks among them, and six bytes of its beginning at the
// end of a line, or of its end at the beginning of one. A secret under kShortestSecret counts only as a whole word.
class Mask {
 public:
  explicit Mask(const std::vector<std::string>& secrets);
  Mask(const Mask&) = delete;
  Mask& operator=(const Mask&) = delete;

  void apply(std::string& text) const;
  // To every text in it that a job could have chosen.
  void apply(Event& event) const;

  // How many bytes at the end of `text` are the beginning of a secret. To cut the text before them splits none.
  std::size_t unfinished_bytes(std::string_view text) const;

 private:
  static constexpr int kFilterBits = 16;
  class Marks;

  static std::size_t filter_slot(const char* bytes);
  void mark_parts(std::string_view text, Marks& marks) const;
  void mark_line_ends(std::string_view text, Marks& marks) const;
  void mark_words(std::string_view text, Marks& marks) const;

  std::vector<std::string> pieces_;  // The lines of the secrets.
  std::vector<std::string> words_;   // The short secrets.
  // These point into pieces_.
  std::unordered_set<std::string_view> parts_;
  std::unordered_set<std::string_view> heads_;
  std::unordered_set<std::string_view> tails_;
  std::bitset<1 << kFilterBits> filter_;  // Of how the parts begin, so that most of a log needs no look-up.
};

// secret_values.cpp
// Whether a variable's name alone says that it is secret, as HF_TOKEN does.
bool names_a_secret(const std::string& name);

// What is secret in a variable that nobody has declared a secret, going by its name and by the look of its value.
// HF_TOKEN gives its value, a URL its password, and WANDB_MODE=disabled nothing.
std::vector<std::string> secrets_in(const std::string& name, const std::string& value);

std::vector<std::string> secrets_in(const Variables& variables);

}  // namespace meshci::logs
