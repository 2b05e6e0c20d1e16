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
  std::vector<Row> rows;  // All with the same names.
};

// Every rank calls a probe, but only rank 0's report holds anything.
struct Report {
  std::string success = "passed";
  std::string failure;  // Empty for a pass.
  Sizes at_fault;       // Ranks, where the evidence singles some out.
  Row headline;         // In the verdict line and the JSON.
  Row details;          // In the JSON alone.
  std::vector<Table> tables;
  std::vector<std::string> warnings;

  bool passed() const { return failure.empty(); }
  // The first failure is the one that is told.
  void fail_if(bool failed, const std::string& why) {
    if (failed && passed()) failure = why;
  }
};

// With three significant digits.
std::string short_number(double value);

std::string verdict_line(std::string_view probe, const Backend& backend, const Report& report);
std::string report_json(std::string_view probe, const Backend& backend, const Report& report);
std::string table_text(const Table& table);
std::string could_not_run_line(std::string_view probe, std::string_view why);

}  // namespace meshci::probes
