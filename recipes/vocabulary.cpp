#include "recipes/vocabulary.h"

#include <cctype>
#include <cstring>

#include "common/platform/tree.h"
#include "recipes/python_tree.h"

namespace meshci::recipes {
namespace {

bool is_word_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

// memmem is several times as fast as std::string::find.
bool holds_word(const std::string& text, std::string_view word) {
  const char* const end = text.data() + text.size();
  for (const char* at = text.data(); at < end; ++at) {
    at = static_cast<const char*>(::memmem(at, end - at, word.data(), word.size()));
    if (at == nullptr) return false;
    if ((at == text.data() || !is_word_letter(at[-1])) && !is_word_letter(at[word.size()])) return true;
  }
  return false;
}

}  // namespace

bool Vocabulary::has(const std::string& word) {
  const auto [answer, is_new] = answers_.try_emplace(word, false);
  for (std::size_t index = 0; is_new && !answer->second && (index < texts_.size() || read_more()); ++index) {
    answer->second = holds_word(texts_[index], word);
  }
  return answer->second;
}

bool Vocabulary::read_more() {
  const std::size_t known = texts_.size();
  while (texts_.size() == known && patterns_read_ < patterns_.size()) {
    for (const std::string& path : platform::glob(tree_, patterns_[patterns_read_++])) {
      if (auto text = read_python_source(tree_ / path)) texts_.push_back(std::move(*text));
    }
  }
  return texts_.size() > known;
}

}  // namespace meshci::recipes
