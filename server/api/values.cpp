#include <cmath>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "common/core/text.h"
#include "common/logs/text.h"
#include "server/api/route.h"
#include "server/service/flat_json.h"

namespace meshci::api {
namespace {

constexpr std::size_t kLongestText = 4096;

template <class Number>
std::optional<Number> number_in(const std::optional<std::string>& text) {
  return text ? parse_number<Number>(*text) : std::nullopt;
}

Result<Pairs> pairs_in_body(const std::string& body) {
  if (!service::is_shallow(body))
    return fail({.message = fmt::format("the body is nested over {} deep", service::kMostNesting)});
  const auto json = nlohmann::json::parse(body.empty() ? "{}" : body, nullptr, false);
  if (!json.is_object()) return fail({.message = "the body is not a JSON object"});
  Pairs pairs;
  for (const auto& item : json.items()) {
    for (const auto& value : item.value().is_array() ? item.value() : nlohmann::json::array({item.value()})) {
      if (value.is_structured())
        return fail(
            {.message = fmt::format("'{}' holds an object or a list of lists", logs::shortened(item.key(), 40))});
      if (!value.is_null()) pairs.emplace_back(item.key(), value.is_string() ? value.get<std::string>() : value.dump());
    }
  }
  return pairs;
}

// Returns what the value should have been, if it is wrong.
std::optional<std::string> fault_in(const std::string& text, const Parameter& parameter) {
  if (text.size() > kLongestText) return fmt::format("a text of at most {} bytes", kLongestText);
  if (std::ranges::any_of(text, [](unsigned char letter) { return letter < ' ' && letter != '\n' && letter != '\t'; }))
    return "a text without control characters";
  if (parameter.is_required && text.find_first_not_of(' ') == std::string::npos) return "more than blank";
  if (!parameter.choices.empty() && std::ranges::count(parameter.choices, text) == 0)
    return fmt::format("one of {}", fmt::join(parameter.choices, ", "));
  if (parameter.type == Type::flag && text != "true" && text != "false") return "true or false";
  if (parameter.type != Type::integer && parameter.type != Type::number) return std::nullopt;
  const double number = number_in<double>(text).value_or(NAN);
  if (number >= parameter.least && number <= parameter.most &&
      (parameter.type == Type::number || number_in<std::int64_t>(text)))
    return std::nullopt;
  return fmt::format("a {}number from {} to {}", parameter.type == Type::integer ? "whole " : "", parameter.least,
                     parameter.most);
}

}  // namespace

Result<Values> Values::read(const Request& request, const std::vector<Parameter>& parameters) {
  auto pairs = request.method == "GET" || request.method == "DELETE" ? Pairs() : pairs_in_body(request.body);
  if (!pairs) return fail(pairs.error());
  pairs->insert(pairs->end(), request.query.begin(), request.query.end());
  Values values;
  for (const auto& [name, text] : *pairs) {
    const auto parameter = std::ranges::find(parameters, name, &Parameter::name);
    if (parameter == parameters.end()) {
      std::set<std::string> names;
      for (const Parameter& one : parameters) names.insert(one.name);
      return fail({.message = fmt::format("this route has no parameter '{}'", logs::shortened(name, 40)),
                   .fix = names.empty() ? "it takes none" : fmt::format("it takes {}", fmt::join(names, ", "))});
    }
    if (const auto wanted = fault_in(text, *parameter))
      return fail({.message = fmt::format("'{}' must be {}", name, *wanted)});
    if (values.values_.contains(name) && parameter->type != Type::texts)
      return fail({.message = fmt::format("'{}' takes only one value", name)});
    values.values_[name].push_back(text);
  }
  for (const Parameter& one : parameters) {
    if (one.is_required && !values.values_.contains(one.name))
      return fail({.message = fmt::format("'{}' is missing", one.name), .fix = one.description});
  }
  return values;
}

std::optional<std::string> Values::text(const std::string& name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? std::nullopt : std::optional(found->second.front());
}

std::vector<std::string> Values::texts(const std::string& name) const {
  return values_.contains(name) ? values_.at(name) : std::vector<std::string>();
}

std::optional<std::int64_t> Values::integer(const std::string& name) const {
  return number_in<std::int64_t>(text(name));
}
std::optional<int> Values::count(const std::string& name) const { return number_in<int>(text(name)); }
std::optional<double> Values::number(const std::string& name) const { return number_in<double>(text(name)); }

std::string Values::to_json() const {
  return nlohmann::json(values_).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace meshci::api
