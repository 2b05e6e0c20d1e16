#include "analysis/tables/table.h"

#include <fmt/core.h>

#include "analysis/tables/table_layout.h"
#include "common/logs/input.h"
#include "common/platform/encoding.h"

namespace meshci::tables {
namespace {

constexpr std::size_t kMostCells = 50'000'000;

std::optional<InputError> check_shape(const Layout& layout) {
  const std::size_t width = layout.header.cells.size();
  for (const Record& row : layout.rows) {
    if (row.cells.size() <= width) continue;
    return InputError{
        "", row.line,
        fmt::format("this row has {} cells, but line {} names {}", row.cells.size(), layout.header.line, width),
        fmt::format("name every column, and put quotes around a cell that holds a '{}'", layout.separator)};
  }
  if (width * layout.rows.size() <= kMostCells) return std::nullopt;
  return InputError{.message = fmt::format("this table has more than {} cells", kMostCells),
                    .fix = "split it by columns"};
}

Result<Table> table_in(std::string_view text, std::optional<DecimalMark> mark) {
  if (text.find('\0') != std::string_view::npos) {
    return fail({.message = "this file is not text", .fix = "save the sheet as CSV, in UTF-8"});
  }
  auto layout = find_layout(text);
  if (!layout) return fail(layout.error());
  if (const auto fault = check_shape(*layout)) return fail(*fault);
  const auto warnings = order_rows(*layout);
  if (!warnings) return fail(warnings.error());
  auto table = read_columns(*layout, mark);
  if (!table) return table;
  if (table->metrics.empty() || (layout->rows.empty() && !layout->time)) {
    return fail({.line = layout->header.line,
                 .message = "no column under this header holds numbers",
                 .fix = "give each metric a column, with commas, semicolons or tabs between the cells"});
  }
  table->warnings.insert(table->warnings.begin(), warnings->begin(), warnings->end());
  for (const Record& row : layout->rows) {
    const auto label = [&](std::optional<std::size_t> column) {
      return std::string(column && !is_missing(row.cell(*column)) ? row.cell(*column) : "");
    };
    table->rows.push_back({row.line, label(layout->time), label(layout->commit)});
  }
  return table;
}

}  // namespace

Result<Table> parse_table(const std::string& file, std::string bytes, std::optional<DecimalMark> mark) {
  auto table = platform::decode_text(std::move(bytes), file).and_then([&](const std::string& text) {
    return table_in(text, mark);
  });
  if (table) {
    for (InputError& warning : table->warnings) warning.file = file;
  } else {
    table.error().file = file;
  }
  return table;
}

Result<Table> read_table(const std::string& path, std::optional<DecimalMark> mark) {
  const std::string file = path == "-" ? "standard input" : path;
  return logs::read_whole(path, "split it by columns").and_then([&](std::string bytes) {
    return parse_table(file, std::move(bytes), mark);
  });
}

}  // namespace meshci::tables
