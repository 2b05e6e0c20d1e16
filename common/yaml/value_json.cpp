#include <cmath>

#include <nlohmann/json.hpp>
#include <re2/re2.h>

#include "common/core/json.h"
#include "common/core/text.h"
#include "common/yaml/value.h"
#include "common/yaml/yaml.h"

namespace meshci::yaml {
namespace {

using Kind = Value::Kind;

// It also reads YAML 1.1's 0b11, -0x1F and 1:30:00.
Json number_of(std::string text, bool is_whole) {
  std::erase(text, '_');
  const int sign = text.starts_with('-') ? -1 : 1;
  if (text.starts_with('-') || text.starts_with('+')) text.erase(0, 1);
  if (text.starts_with(".n") || text.starts_with(".N")) return "NaN";
  double number = 0;
  for (const std::string& part : words_in(text, ":"))
    number = (number * 60) + Value::scalar(part, true).as_number().value_or(HUGE_VAL);
  if (is_whole) {
    if (text.starts_with("0b")) return sign * std::strtoll(&text[2], nullptr, 2);
    if (const auto whole = Value::scalar(text, false).as_integer(); whole >= 0) return sign * *whole;
    if (std::abs(number) < 1e15) return sign * static_cast<std::int64_t>(number);
  }
  if (std::isfinite(number)) return sign * number;
  return sign > 0 ? "Infinity" : "-Infinity";
}

Json json_of(const Value& value) {
  if (value.is(Kind::null)) return nullptr;
  if (!value.is(Kind::scalar)) {
    Json json = value.is(Kind::map) ? Json::object() : Json::array();
    for (const Value& child : value.children)
      (value.is(Kind::map) ? json[child.key] : json.emplace_back()) = json_of(child);
    return json;
  }
  // To PyYAML 1e-3 is text, but the frameworks' loaders take it as a number.
  static const RE2 exponent(R"([-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+)");
  const ScalarType type = type_of(value.text, value.quoted, value.tag);
  if (type == ScalarType::flag) return value.as_flag().value_or(false);
  const bool is_number = type == ScalarType::integer || type == ScalarType::real ||
                         (!value.quoted && value.tag.empty() && RE2::FullMatch(value.text, exponent));
  return is_number ? number_of(value.text, type == ScalarType::integer) : Json(value.text);
}

}  // namespace

std::string json_text(const Value& value) { return to_text(json_of(value)); }

}  // namespace meshci::yaml
