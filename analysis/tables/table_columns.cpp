#include <algorithm>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "analysis/tables/table_layout.h"
#include "common/logs/text.h"

namespace meshci::tables {
namespace {

// How many cells can be read with only one of the marks.
struct Votes {
  std::size_t point = 0;
  std::size_t comma = 0;

  void add(const CellNumber& number) {
    if (number.with_point && !number.with_comma) ++point;
    if (number.with_comma && !number.with_point) ++comma;
  }
  std::optional<DecimalMark> winner() const {
    if (point + comma == 0) return std::nullopt;
    return point >= comma ? DecimalMark::point : DecimalMark::comma;
  }
};

struct NumberColumn {
  std::size_t column = 0;
  Votes votes;
  bool has_point = false;
};

// Nothing if the column is text. A word among numbers, such as "failed", does not make it so.
std::optional<NumberColumn> as_numbers(const Layout& layout, std::size_t column) {
  NumberColumn found{column};
  std::size_t numbers = 0;
  std::size_t others = 0;
  for (const Record& row : layout.rows) {
    if (is_missing(row.cell(column))) continue;
    const CellNumber number = read_number(row.cell(column));
    ++(number.is_number() ? numbers : others);
    found.votes.add(number);
    if (number.is_number() && row.cell(column).find('.') != std::string_view::npos) found.has_point = true;
  }
  return numbers >= others ? std::optional(found) : std::nullopt;
}

// The mark for a column that does not show its own: that of the others, if they agree.
std::optional<DecimalMark> usual_mark(const std::vector<NumberColumn>& columns, char separator) {
  Votes all;
  for (const NumberColumn& one : columns) all = {all.point + one.votes.point, all.comma + one.votes.comma};
  if (all.comma > 0) return all.point > 0 ? std::nullopt : all.winner();
  // Where commas separate the cells, 1.234 has a decimal point.
  if (separator == ',' && std::ranges::any_of(columns, &NumberColumn::has_point)) return DecimalMark::point;
  return all.winner();
}

Result<double> value_of(const CellNumber& number, std::optional<DecimalMark> mark) {
  if (!number.is_number()) return fail({.message = "is not a number", .fix = "correct it, or empty the cell"});
  if (mark && !number.with(*mark)) {
    return fail({.message = fmt::format("is not a number with a decimal {}", name_of(*mark)),
                 .fix = "use one decimal mark in the whole column, and the same in --decimal if you give it"});
  }
  if (mark) return *number.with(*mark);
  if (number.with_point == number.with_comma) return *number.with_point;
  return fail({.message = fmt::format("is {} with a decimal point and {} with a decimal comma", *number.with_point,
                                      *number.with_comma),
               .fix = "say which with `--decimal point` or `--decimal comma`"});
}

Result<TableMetric> read_metric(const Layout& layout, std::size_t column, std::optional<DecimalMark> mark,
                                std::vector<InputError>& warnings) {
  TableMetric metric{.name = layout.header.cells[column]};
  std::optional<std::string_view> unit;
  bool has_warned = false;
  for (const Record& row : layout.rows) {
    const std::string_view cell = row.cell(column);
    const auto fault = [&](std::string_view what, std::string fix) {
      return InputError{"", row.line,
                        fmt::format("'{}' in column '{}' {}", logs::shortened(cell, 60), metric.name, what),
                        std::move(fix)};
    };
    metric.values.emplace_back();
    if (is_missing(cell)) continue;
    if (!has_digit(cell)) {
      if (!std::exchange(has_warned, true))
        warnings.push_back(fault("counts as empty, as does any other word there", ""));
      continue;
    }
    const CellNumber number = read_number(cell);
    const auto value = value_of(number, mark);
    if (!value) return fail(fault(value.error().message, value.error().fix));
    if (unit && unit != number.unit)
      return fail(fault("has another unit than earlier rows", "use one unit in the whole column"));
    unit = number.unit;
    metric.values.back() = *value;
  }
  return metric;
}

}  // namespace

Result<Table> read_columns(const Layout& layout, std::optional<DecimalMark> mark) {
  Table table;
  std::vector<NumberColumn> columns;
  for (std::size_t column = 0; column < layout.header.cells.size(); ++column) {
    const std::string& name = layout.header.cells[column];
    if (column == layout.time || column == layout.commit || name.empty()) continue;
    if (const auto found = names_a_label(name) ? std::nullopt : as_numbers(layout, column)) {
      columns.push_back(*found);
    } else {
      table.other_columns.push_back(name);
    }
  }
  const auto usual = usual_mark(columns, layout.separator);
  std::set<std::string> names;
  for (const NumberColumn& one : columns) {
    const auto shown = one.votes.winner() ? one.votes.winner() : usual;
    auto metric = read_metric(layout, one.column, mark ? mark : shown, table.warnings);
    if (!metric) return fail(metric.error());
    if (!names.insert(metric->name).second) {
      return fail({"", layout.header.line, fmt::format("two columns are named '{}'", metric->name), "rename one"});
    }
    table.metrics.push_back(std::move(*metric));
  }
  return table;
}

}  // namespace meshci::tables
