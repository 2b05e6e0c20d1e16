// What a probe found, and the lines and JSON that say so. Log triage matches how the lines begin.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "probes/device/backend.h"

namespace meshci::probes {

struct Field {
  std::string name;
  std::variant<double, std::size_t, bool, std::string> value;
};

using Row = std::vector<Field>;

struct Table {
  std::string name;
  std::vector<Row> rows;  // All rows have the same field names.
};

// Every rank calls a probe, but only rank 0's report holds anything.
struct Report {
  std::string success = "passed";
  std::string failure;  // It is empty for a pass.
  Sizes at_fault;       // The ranks that the evidence singles out, if any.
  Row headline;         // These go into the verdict line and the JSON.
  Row details;          // These go only into the JSON.
  std::vector<Table> tables;
  std::vector<std::string> warnings;

  bool passed() const { return failure.empty(); }
  // Only the first failure is reported.
  void fail_if(bool failed, const std::string& why) {
    if (failed && passed()) failure = why;
  }
};

// Formats a number with three significant digits.
std::string short_number(double value);

std::string verdict_line(std::string_view probe, const Backend& backend, const Report& report);
std::string report_json(std::string_view probe, const Backend& backend, const Report& report);
std::string table_text(const Table& table);
std::string could_not_run_line(std::string_view probe, std::string_view why);

}  // namespace meshci::probes
