#include <limits>

#include <nlohmann/json.hpp>

#include "common/core/json.h"
#include "common/logs/steps.h"

namespace meshci::logs {
namespace {

constexpr std::size_t kMostNumbers = 200;

std::optional<double> number_in(const Json& value) {
  using Limits = std::numeric_limits<double>;
  if (value.is_number()) return value.get<double>();
  if (value == "NaN") return Limits::quiet_NaN();
  if (value == "Infinity") return Limits::infinity();
  if (value == "-Infinity") return -Limits::infinity();
  return std::nullopt;
}

}  // namespace

std::optional<ProbeResult> parse_probe_result(std::string_view line) {
  const std::size_t start = line.find(R"({"probe": ")");
  if (start == std::string_view::npos) return std::nullopt;
  line.remove_prefix(start);
  const auto is_top_level = [](int depth, Json::parse_event_t /*event*/, const Json& /*parsed*/) { return depth <= 1; };
  Json json = Json::parse(line.substr(0, line.rfind('}') + 1), is_top_level, false);
  if (!json.is_object() || !json["probe"].is_string() || !json["backend"].is_string() || !json["passed"].is_boolean()) {
    return std::nullopt;
  }
  ProbeResult result{json["probe"], json["backend"], json["passed"]};
  for (const auto& [name, value] : json.items()) {
    const auto number = number_in(value);
    if (number && result.numbers.size() < kMostNumbers) result.numbers.emplace_back(name, *number);
  }
  return result;
}

}  // namespace meshci::logs
