#include "probes/checks/report.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdio>

namespace meshci::probes {
namespace {

template <typename Items, typename Word>
std::string joined(const Items& items, Word word) {
  std::string text;
  for (const auto& item : items) text += (&item == &*items.begin() ? "" : ", ") + word(item);
  return text;
}

std::string ranks_text(const Sizes& ranks) {
  return joined(ranks, [](std::size_t rank) { return std::to_string(rank); });
}

struct AsText {
  std::string operator()(double value) const { return short_number(value); }
  std::string operator()(std::size_t value) const { return std::to_string(value); }
  std::string operator()(bool value) const { return value ? "yes" : "no"; }
  std::string operator()(const std::string& value) const { return value; }
};

struct AsJson {
  std::string operator()(double value) const {
    // JSON has no numbers for these.
    if (std::isnan(value)) return R"("NaN")";
    if (std::isinf(value)) return value > 0 ? R"("Infinity")" : R"("-Infinity")";
    std::array<char, 32> text{};
    return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
  }
  std::string operator()(std::size_t value) const { return std::to_string(value); }
  std::string operator()(bool value) const { return value ? "true" : "false"; }
  // Special characters are replaced and not escaped. Only devices' names come from outside, so nothing of value is
  // lost.
  std::string operator()(std::string value) const {
    std::ranges::replace_if(value, [](unsigned char c) { return c < ' ' || c > '~' || c == '"' || c == '\\'; }, '?');
    return '"' + value + '"';
  }
};

std::string json_members(const Row& row) {
  return joined(row, [](const Field& field) { return '"' + field.name + "\": " + std::visit(AsJson{}, field.value); });
}

std::string line_start(std::string_view probe) { return "meshci-probe " + std::string(probe) + ": "; }

}  // namespace

std::string short_number(double value) {
  if (std::isnan(value)) return "nan";
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), std::abs(value) >= 999.5 && std::abs(value) < 1e9 ? "%.0f" : "%.3g", value);
  return text.data();
}

std::string verdict_line(std::string_view probe, const Backend& backend, const Report& report) {
  std::string line = line_start(probe) + (report.passed() ? report.success : "FAILED: " + report.failure);
  if (report.at_fault.size() == 1) line += "; rank " + ranks_text(report.at_fault) + " is at fault";
  if (report.at_fault.size() > 1) line += "; ranks " + ranks_text(report.at_fault) + " are at fault";
  line += ": " + joined(report.headline, [](const Field& f) { return f.name + " " + std::visit(AsText{}, f.value); });
  return line + " (" + std::to_string(backend.world_size()) + (backend.world_size() == 1 ? " rank, " : " ranks, ") +
         std::string(backend.traits().backend) + ")\n";
}

std::string report_json(std::string_view probe, const Backend& backend, const Report& report) {
  Row fields{{"probe", std::string(probe)},
             {"backend", std::string(backend.traits().backend)},
             {"world_size", backend.world_size()},
             {"passed", report.passed()}};
  fields.insert(fields.end(), report.headline.begin(), report.headline.end());
  fields.insert(fields.end(), report.details.begin(), report.details.end());
  fields.push_back({"device", backend.traits().model});
  if (!report.passed()) fields.push_back({"failure", report.failure});

  std::string json = "{" + json_members(fields) + R"(, "ranks_at_fault": [)" + ranks_text(report.at_fault) + "]";
  json += R"(, "warnings": [)" + joined(report.warnings, AsJson{}) + "]";
  for (const Table& table : report.tables) {
    json += ", \"" + table.name + "\": [";
    json += joined(table.rows, [](const Row& row) { return "{" + json_members(row) + "}"; }) + "]";
  }
  return json + "}\n";
}

std::string table_text(const Table& table) {
  std::vector<std::string> lines(table.rows.size() + 1);
  for (std::size_t column = 0; column < table.rows.front().size(); ++column) {
    const std::size_t start = column == 0 ? 0 : std::ranges::max(lines, {}, &std::string::size).size() + 2;
    for (std::size_t line = 0; line < lines.size(); ++line) {
      lines[line].resize(start, ' ');
      lines[line] += line == 0 ? table.rows[0][column].name : std::visit(AsText{}, table.rows[line - 1][column].value);
    }
  }
  std::string text;
  for (const std::string& line : lines) text += line + "\n";
  return text;
}

std::string could_not_run_line(std::string_view probe, std::string_view why) {
  std::string line = line_start(probe) + "could not run: " + std::string(why);
  std::ranges::replace(line, '\n', ' ');
  return line + "\n";
}

}  // namespace meshci::probes
