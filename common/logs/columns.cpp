#include <algorithm>
#include <map>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/core/text.h"
#include "common/logs/golden_text.h"

namespace meshci::logs {
namespace {

using Words = std::vector<std::string>;

bool is_comment(const Words& words) { return words.empty() || words[0].starts_with('#'); }

bool is_header(const Words& words) { return words.size() > 2 && words[0] == "#" && words[1] == "step"; }

bool is_row(const Words& words) {
  return words.size() > 1 && parse_number<std::int64_t>(words[0]) >= 0 &&
         std::ranges::all_of(words, [](const std::string& word) { return parse_number<double>(word).has_value(); });
}

using OldCells = std::map<std::pair<std::int64_t, std::string>, std::string>;  // By step and column.

// A cell for each step, or none if the column has to go.
Words column_cells(const std::string& name, const Curve& curve, const StepLines& lines, const OldCells& old) {
  const StepField* field = field_named(name);
  const auto member = field != nullptr ? field->member : nullptr;
  const bool comes_from_run =
      member == &Step::mem_gib || member == &Step::tps ||
      std::ranges::any_of(curve, [&](const Step& step) { return member != nullptr && step.*member; });
  Words cells;
  for (const Step& step : curve) {
    const auto kept = old.find({*step.number, name});
    if (comes_from_run && step.*member) {
      cells.push_back(fmt::format("{}", *(step.*member)));
    } else if (const auto printed = printed_value(lines, {0, *step.number}, name);
               member == nullptr && printed && parse_number<double>(*printed)) {
      cells.push_back(*printed);
    } else if (!comes_from_run && kept != old.end()) {
      cells.push_back(kept->second);
    } else if (member == nullptr) {
      cells.emplace_back("nan");
    } else {
      return {};  // A row has no way to leave a cell out, and a NaN here would match nothing.
    }
  }
  return cells;
}

}  // namespace

bool has_columns(std::string_view text) {
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find_first_of("\r\n", start), text.size());
    const Words words = words_in(text.substr(start, end - start));
    if (is_header(words)) return true;
    if (!is_comment(words)) return is_row(words);
  }
  return false;
}

Result<Curve> parse_columns(std::string_view text, const std::string& file) {
  Words columns = {"step", "loss"};
  Curve curve;
  for (int line = 1; !text.empty(); ++line) {
    const Words words = words_in(take_until(text, '\n'));
    if (is_header(words)) columns.assign(words.begin() + 1, words.end());
    if (is_comment(words)) continue;
    if (words.size() != columns.size() || !is_row(words)) {
      return fail({file, line, fmt::format("this line is not one number for each of: {}", fmt::join(columns, " ")),
                   "write `7 2.5`, and name any more columns in a first line such as `# step loss grad_norm`"});
    }
    Step step{.number = parse_number<std::int64_t>(words[0])};
    if (!curve.empty() && step.number <= curve.back().number) {
      return fail({file, line, fmt::format("step {} comes after step {}", *step.number, *curve.back().number),
                   "keep only one run in the file, in order"});
    }
    for (std::size_t index = 1; index < words.size(); ++index) {
      if (const StepField* field = field_named(columns[index]))
        step.*field->member = parse_number<double>(words[index]);
    }
    curve.push_back(step);
  }
  return curve;
}

std::string columns_text(const Curve& curve, const StepLines& lines, std::string_view old) {
  Words columns = {"step", "loss"};
  OldCells old_cells;
  for (std::string_view rest = old; !rest.empty();) {
    const Words words = words_in(take_until(rest, '\n'));
    if (is_header(words)) columns.assign(words.begin() + 1, words.end());
    if (words.size() != columns.size() || !is_row(words)) continue;
    for (std::size_t index = 1; index < words.size(); ++index)
      old_cells[{parse_number<std::int64_t>(words[0]).value_or(0), columns[index]}] = words[index];
  }
  if (std::ranges::count(columns, "loss") == 0) columns.emplace_back("loss");

  Curve steps = curve;
  std::erase_if(steps, [](const Step& step) { return !step.loss; });
  std::string header = "# step";
  Words rows;
  for (const Step& step : steps) rows.push_back(std::to_string(*step.number));
  for (const std::string& name : std::span(columns).subspan(1)) {
    const Words cells = column_cells(name, steps, lines, old_cells);
    if (!cells.empty()) header += " " + name;
    for (std::size_t index = 0; index < cells.size(); ++index) rows[index] += " " + cells[index];
  }
  std::string text;
  while (!old.empty()) {
    const std::string_view line = trimmed(take_until(old, '\n'));
    if (line.starts_with('#')) text += fmt::format("{}\n", is_header(words_in(line)) ? header : line);
  }
  return fmt::format("{}{}\n", text, fmt::join(rows, "\n"));
}

}  // namespace meshci::logs
