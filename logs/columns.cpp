#include "logs/columns.h"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/text.h"

namespace meshci::logs {
namespace {

using Words = std::vector<std::string>;

Words words_of(std::string_view line) {
  std::istringstream stream{std::string(line)};
  return {std::istream_iterator<std::string>(stream), {}};
}

template <class Number>
std::optional<Number> whole_word(const std::string& word) {
  Number number = 0;
  const char* const end = word.data() + word.size();
  const auto read = std::from_chars(word.data(), end, number);
  return read.ec == std::errc{} && read.ptr == end ? std::optional(number) : std::nullopt;
}

bool is_comment(const Words& words) { return words.empty() || words[0].starts_with('#'); }

bool is_header(const Words& words) { return words.size() > 2 && words[0] == "#" && words[1] == "step"; }

bool is_row(const Words& words) {
  return words.size() > 1 && whole_word<std::int64_t>(words[0]) >= 0 &&
         std::ranges::all_of(words, [](const std::string& word) { return whole_word<double>(word).has_value(); });
}

// Null for a column that no step line has.
std::optional<double> Step::* field_named(std::string_view name) {
  for (const auto& [known, field] : kStepFields) {
    if (known == name) return field;
  }
  return nullptr;
}

}  // namespace

bool has_columns(std::string_view text) {
  while (!text.empty()) {
    const Words words = words_of(take_until(text, '\n'));
    if (is_header(words)) return true;
    if (!is_comment(words)) return is_row(words);
  }
  return false;
}

Result<Curve> parse_columns(std::string_view text, const std::string& file) {
  Words columns = {"step", "loss"};
  Curve curve;
  for (int line = 1; !text.empty(); ++line) {
    const Words words = words_of(take_until(text, '\n'));
    if (is_header(words)) columns.assign(words.begin() + 1, words.end());
    if (is_comment(words)) continue;
    if (words.size() != columns.size() || !is_row(words)) {
      return fail({file, line, fmt::format("this line is not one number for each of: {}", fmt::join(columns, " ")),
                   "write `7 2.5`, and name any more columns in a first line such as `# step loss grad_norm`"});
    }
    Step step{.number = whole_word<std::int64_t>(words[0])};
    if (!curve.empty() && step.number <= curve.back().number) {
      return fail({file, line, fmt::format("step {} comes after step {}", *step.number, *curve.back().number),
                   "keep only one run in the file, in order"});
    }
    for (std::size_t index = 1; index < words.size(); ++index) {
      if (const auto field = field_named(columns[index])) step.*field = whole_word<double>(words[index]);
    }
    curve.push_back(step);
  }
  return curve;
}

std::string columns_text(const Curve& curve, std::string_view old) {
  Words columns = {"loss"};
  std::string text;
  while (!old.empty()) {
    const std::string_view line = trimmed(take_until(old, '\n'));
    if (const Words words = words_of(line); is_header(words)) {
      columns.assign(words.begin() + 2, words.end());
      std::erase_if(columns, [&](const std::string& name) {
        const auto field = field_named(name);
        const auto lacks_it = [&](const Step& step) { return step.loss && !(step.*field); };
        return field == nullptr || std::ranges::any_of(curve, lacks_it);
      });
      text += fmt::format("# step {}\n", fmt::join(columns, " "));
    } else if (line.starts_with('#')) {
      text += fmt::format("{}\n", line);
    }
  }
  for (const Step& step : curve) {
    if (!step.loss) continue;
    text += std::to_string(*step.number);
    for (const std::string& name : columns) text += fmt::format(" {}", *(step.*field_named(name)));
    text += '\n';
  }
  return text;
}

}  // namespace meshci::logs
