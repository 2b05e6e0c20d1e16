#include "agent/environment/shell_text.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "common/core/text.h"

namespace meshci::agent {
namespace {

constexpr int kDeepestNesting = 16;
constexpr std::size_t kLongestWord = 32 << 10;
constexpr std::size_t kMostCommands = 2000;
constexpr std::size_t kMostScriptWords = 10'000;

bool is_one_of(char letter, std::string_view letters) { return letters.find(letter) != std::string_view::npos; }

// Returns the length of the character, escape, quotation or substitution with which `text` starts.
std::size_t unit_length(std::string_view text, bool quoted = false, int depth = 0) {
  if (text[0] == '\\') return std::min<std::size_t>(2, text.size());
  if (text[0] == '`' || (text[0] == '\'' && !quoted)) return std::min(text.find(text[0], 1), text.size() - 1) + 1;
  const char closer = text[0] == '"' ? '"' : text.starts_with("$(") ? ')' : text.starts_with("${") ? '}' : '\0';
  if (closer == '\0') return 1;
  if (depth > kDeepestNesting) return text.size();
  int brackets = 0;
  for (std::size_t at = closer == '"' ? 1 : 2; at < text.size();) {
    if (text[at] == closer && brackets-- == 0) return at + 1;
    if (closer == ')' && text[at] == '(') ++brackets;
    at += unit_length(text.substr(at), closer == '"', depth + 1);
  }
  return text.size();
}

std::string_view take(std::string_view& rest, std::size_t length) {
  const std::string_view taken = rest.substr(0, length);
  rest.remove_prefix(taken.size());
  return taken;
}

std::string take_word(std::string_view& rest) {
  std::string word;
  while (!rest.empty() && !is_one_of(rest[0], " \t\n;&|()<>")) {
    if (const std::string_view unit = take(rest, unit_length(rest)); unit != "\\\n") word += unit;
  }
  return word;
}

// Skips a redirection. If it begins a here-document, this returns the document's closing line.
std::string take_redirection(std::string_view& rest) {
  const bool has_document = take(rest, rest.find_first_not_of("<>&|")) == "<<";
  take(rest, rest.find_first_not_of(has_document ? "- \t" : " \t"));
  std::string target = take_word(rest);
  std::erase_if(target, [](char letter) { return is_one_of(letter, "'\"\\"); });
  return has_document ? target : "";
}

void skip_document(std::string_view& rest, const std::string& last_line) {
  while (!last_line.empty() && !rest.empty()) {
    if (trimmed(take(rest, std::min(rest.find('\n'), rest.size()) + 1)) == last_line) return;
  }
}

std::size_t name_length(std::string_view text) {
  if (!text.empty() && is_one_of(text[0], "0123456789@*#?$!")) return 1;
  const auto in_name = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return std::ranges::find_if_not(text, in_name) - text.begin();
}

// Expands the text inside ${...}.
std::string parameter(std::string_view text, const Expansions& expansions) {
  std::string value = expansions.variable(std::string(take(text, name_length(text))));
  if (text.empty() || text == "[0]" || text.starts_with(":?")) return value;
  if (text.starts_with(':')) text.remove_prefix(1);
  if (text.starts_with('-')) return value.empty() ? expand_whole(text.substr(1), expansions) : value;
  if (text.starts_with('+')) return value.empty() ? "" : expand_whole(text.substr(1), expansions);
  return {kUnknown};
}

// `rest` starts with a dollar or a backquote.
std::string take_expansion(std::string_view& rest, const Expansions& expansions) {
  const std::string_view unit = take(rest, unit_length(rest));
  if (unit == "$") {
    const std::string name(take(rest, name_length(rest)));
    return name.empty() ? "$" : expansions.variable(name);
  }
  if (unit.size() < 3 || std::ranges::count(unit, '$') > kDeepestNesting) return {kUnknown};
  if (unit[0] == '`') return expansions.output(unit.substr(1, unit.size() - 2));
  const std::string_view inside = unit.substr(2, unit.size() - 3);
  return unit[1] == '(' ? expansions.output(inside) : parameter(inside, expansions);
}

// Expands a word, and puts a NUL wherever the result is to be split.
std::string expand_marked(std::string_view rest, const Expansions& expansions, bool splits) {
  std::string text;
  if (rest.starts_with("~/")) text = expansions.variable("HOME") + std::string(take(rest, 2).substr(1));
  for (bool quoted = false; !rest.empty();) {
    if (rest[0] == '"') {
      quoted = !quoted;
      rest.remove_prefix(1);
    } else if (rest[0] == '\'' && !quoted) {
      const std::string_view unit = take(rest, unit_length(rest));
      text += unit.substr(1, unit.size() - 2);
    } else if (rest[0] == '\\') {
      text += take(rest, 2).substr(1);
    } else if (rest[0] == '$' || rest[0] == '`') {
      std::string value = take_expansion(rest, expansions);
      const auto is_space = [](char letter) { return is_one_of(letter, " \t\n"); };
      if (splits && !quoted) std::ranges::replace_if(value, is_space, '\0');
      text += value;
    } else {
      text += take(rest, 1);
    }
    if (text.size() > kLongestWord) return {kUnknown};
  }
  return text;
}

}  // namespace

std::vector<Words> commands_in(std::string_view text) {
  std::vector<Words> commands(1);
  std::string document_end;
  for (std::size_t words = 0; !text.empty() && commands.size() < kMostCommands && words < kMostScriptWords;) {
    if (is_one_of(text[0], " \t")) {
      text.remove_prefix(1);
    } else if (text[0] == '#') {
      take(text, text.find('\n'));
    } else if (is_one_of(text[0], "<>")) {
      document_end += take_redirection(text);
    } else if (is_one_of(text[0], "\n;&|()")) {
      const std::string_view mark = take(text, text.starts_with("||") || text.starts_with("()") ? 2 : 1);
      if (mark == "\n") skip_document(text, std::exchange(document_end, ""));
      if (mark == "||" || is_one_of(mark[0], "()")) commands.push_back({std::string(mark)});
      if (!commands.back().empty()) commands.emplace_back();
    } else if (std::string word = take_word(text); !word.empty()) {
      const bool is_descriptor = parse_number<int>(word) && (text.starts_with('>') || text.starts_with('<'));
      if (!is_descriptor) commands.back().push_back(std::move(word));
      ++words;
    }
  }
  std::erase(commands, Words{});
  return commands;
}

Words expand(std::string_view word, const Expansions& expansions) {
  return words_in(expand_marked(word, expansions, true), std::string_view("\0", 1));
}

std::string expand_whole(std::string_view word, const Expansions& expansions) {
  return expand_marked(word, expansions, false);
}

}  // namespace meshci::agent
