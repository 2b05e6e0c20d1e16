#include "analysis/tables/csv.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace meshci::tables {
namespace {

class Cursor {
 public:
  Cursor(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  bool at_end() const { return rest_.empty(); }
  int line() const { return line_; }

  // Nothing if a quote is never closed.
  std::optional<std::string> take_cell() {
    while (take(' ')) continue;
    std::string cell;
    if (rest_.starts_with("=\"")) take('=');  // How an export keeps Excel from reading a sha as a number.
    if (take('"') && !take_quoted(cell)) return std::nullopt;
    const auto ends = [&](char letter) { return letter == separator_ || letter == '\n'; };
    const std::string_view plain(rest_.begin(), std::ranges::find_if(rest_, ends));
    rest_.remove_prefix(plain.size());
    return std::string(trimmed_cell(cell.empty() ? plain : std::string_view(cell.append(plain))));
  }

  // False if the record ends instead.
  bool take_separator() {
    if (take(separator_)) return true;
    take('\n');
    ++line_;
    return false;
  }

 private:
  bool take(char letter) {
    if (!rest_.starts_with(letter)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool take_quoted(std::string& cell) {
    while (true) {
      const std::size_t quote = rest_.find('"');
      if (quote == std::string_view::npos) return false;
      cell += rest_.substr(0, quote);
      line_ += static_cast<int>(std::ranges::count(rest_.substr(0, quote), '\n'));
      rest_.remove_prefix(quote + 1);
      if (!take('"')) return true;
      cell += '"';
    }
  }

  std::string_view rest_;
  char separator_;
  int line_ = 1;
};

}  // namespace

Result<std::vector<Record>> split_csv(std::string_view text, char separator, std::size_t limit) {
  std::vector<Record> records;
  for (Cursor cursor(text, separator); !cursor.at_end() && records.size() < limit;) {
    Record record{.line = cursor.line()};
    do {
      auto cell = cursor.take_cell();
      if (!cell) {
        return fail({.line = record.line,
                     .message = "a quote in this row is never closed",
                     .fix = "close it, and write a quote inside a cell as \"\""});
      }
      record.cells.push_back(std::move(*cell));
    } while (cursor.take_separator());
    while (!record.cells.empty() && record.cells.back().empty()) record.cells.pop_back();
    if (!record.cells.empty()) records.push_back(std::move(record));
  }
  return records;
}

std::string_view trimmed_cell(std::string_view text) {
  const auto is_visible = [](char letter) { return letter > ' ' && letter <= '~'; };
  if (text.empty() || (is_visible(text.front()) && is_visible(text.back()))) return text;
  for (std::size_t size = 0; std::exchange(size, text.size()) != text.size();) {
    // Where files were joined with cat, U+FEFF is inside the text. DOS ends a file with 0x1A.
    for (const std::string_view space : {" ", "\t", "\u00A0", "\u200B", "\uFEFF", "\x1A"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

}  // namespace meshci::tables
