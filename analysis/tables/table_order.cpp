#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "analysis/tables/cells.h"
#include "analysis/tables/table_layout.h"
#include "common/logs/text.h"

namespace meshci::tables {
namespace {

constexpr const char* kWriteIso = "write times as 2026-01-31 or 2026-01-31T02:00:00Z, or as seconds since 1970";

// One way to read every cell of the time column. A number may be seconds, a spreadsheet's day, or a count.
struct TimeFormat {
  std::optional<DateOrder> dates;
  DecimalMark mark = DecimalMark::point;

  std::optional<double> operator()(std::string_view cell) const {
    if (dates) return read_date(cell, *dates);
    // A time of day says nothing of the order of nights.
    return cell.find(':') == std::string_view::npos ? read_number(cell).with(mark) : std::nullopt;
  }
};

// The formats that read the most cells. Empty unless they read more than half of the filled ones.
std::vector<TimeFormat> best_formats(const Layout& layout) {
  const auto filled =
      std::ranges::count_if(layout.rows, [&](const Record& row) { return !is_missing(row.cell(*layout.time)); });
  std::ptrdiff_t most = filled / 2 + 1;
  std::vector<TimeFormat> best;
  for (const TimeFormat& read_time : {TimeFormat{DateOrder::day_first}, TimeFormat{DateOrder::month_first},
                                      TimeFormat{}, TimeFormat{.mark = DecimalMark::comma}}) {
    const auto count = std::ranges::count_if(
        layout.rows, [&](const Record& row) { return read_time(row.cell(*layout.time)).has_value(); });
    if (count > most) best.clear();
    if (count >= most) best.push_back(read_time);
    most = std::max(most, count);
  }
  return best;
}

Result<std::vector<InputError>> drop_other_rows(Layout& layout, const TimeFormat& read_time) {
  std::vector<InputError> warnings;
  std::vector<Record> runs;
  for (Record& row : layout.rows) {
    const std::string_view time = row.cell(*layout.time);
    if (is_missing(time) || read_time(time)) {
      runs.push_back(std::move(row));
      continue;
    }
    const std::string fault = fmt::format("'{}' is not a time like those of the other rows", logs::shortened(time, 60));
    if (has_digit(time) && row.cells.size() > 1) return fail({.line = row.line, .message = fault, .fix = kWriteIso});
    warnings.push_back({.line = row.line, .message = fault + ", so its row is left out"});
  }
  layout.rows = std::move(runs);
  return warnings;
}

struct Order {
  std::vector<std::size_t> rows;
  bool is_as_saved = false;  // Or the reverse.
};

// A row without a time stays beside the one above it.
Order order_by(const TimeFormat& read_time, const Layout& layout) {
  std::vector<double> times;
  for (const Record& row : layout.rows) {
    if (const auto time = read_time(row.cell(*layout.time))) {
      times.resize(&row - layout.rows.data(), times.empty() ? *time : times.back());
      times.push_back(*time);
    }
  }
  times.resize(layout.rows.size(), times.back());
  Order order{.rows = std::vector<std::size_t>(times.size()),
              .is_as_saved = std::ranges::is_sorted(times) || std::ranges::is_sorted(times, std::greater())};
  std::iota(order.rows.begin(), order.rows.end(), 0);
  const bool is_newest_first = times.front() > times.back();  // Then so are the runs of one day.
  std::ranges::sort(order.rows, {},
                    [&](std::size_t row) { return std::pair(times[row], is_newest_first ? times.size() - row : row); });
  return order;
}

}  // namespace

Result<std::vector<InputError>> order_rows(Layout& layout) {
  if (!layout.time || layout.rows.empty()) return std::vector<InputError>();
  const std::vector<TimeFormat> formats = best_formats(layout);
  if (formats.empty()) {
    return std::vector<InputError>{{.line = layout.rows[0].line,
                                    .message = "the times cannot be read, so the rows are taken to be oldest first",
                                    .fix = kWriteIso}};
  }
  auto warnings = drop_other_rows(layout, formats[0]);
  if (!warnings) return warnings;
  Order order = order_by(formats.front(), layout);
  const Order other = order_by(formats.back(), layout);
  if (order.rows != other.rows && order.is_as_saved == other.is_as_saved) {
    const Record& row = layout.rows[*std::ranges::mismatch(order.rows, other.rows).in1];
    return fail({.line = row.line,
                 .message = fmt::format("'{}' can be read in two ways, which put the rows in different orders",
                                        row.cell(*layout.time)),
                 .fix = kWriteIso});
  }
  if (other.is_as_saved) order = other;
  std::vector<Record> rows;
  rows.reserve(order.rows.size());
  for (const std::size_t row : order.rows) rows.push_back(std::move(layout.rows[row]));
  layout.rows = std::move(rows);
  return warnings;
}

}  // namespace meshci::tables
