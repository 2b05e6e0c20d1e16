#include "recipes/templates.h"

#include <array>
#include <ctime>

#include "common/yaml/yaml.h"

namespace meshci::recipes {
namespace {

std::optional<std::string> value_of(const std::string& field, const Variables& variables, Time now) {
  constexpr std::string_view kDate = "date:";
  if (field.starts_with(kDate)) {
    const std::time_t seconds = std::chrono::system_clock::to_time_t(now);
    std::tm parts{};
    localtime_r(&seconds, &parts);
    std::array<char, 256> text{};
    return std::string(text.data(), std::strftime(text.data(), text.size(), &field[kDate.size()], &parts));
  }
  const auto found = variables.find(field);
  return found == variables.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

std::string fill_template(const std::string& text, const Variables& variables, Time now) {
  std::string filled;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    const std::size_t close = letter == '{' ? text.find('}', at) : std::string::npos;
    if ((letter == '{' || letter == '}') && text[at + 1] == letter) {
      filled += text[++at];
    } else if (close != std::string::npos) {
      filled += value_of(text.substr(at + 1, close - at - 1), variables, now).value_or(text.substr(at, close - at + 1));
      at = close;
    } else {
      filled += letter;
    }
  }
  return filled;
}

Value with_templates_filled(Value config, const std::vector<std::string>& keys, const Variables& variables, Time now) {
  for (const std::string& key : keys) {
    const Value* value = config.find(key);
    if (value == nullptr || !value->is(Value::Kind::scalar)) continue;  // A later layer replaced its parent.
    config.set(key, Value::scalar(fill_template(value->text, variables, now), true));
  }
  return config;
}

std::string fill_config(const std::string& yaml, const std::vector<std::string>& keys, const Variables& variables,
                        Time now) {
  if (keys.empty()) return yaml;
  auto config = yaml::parse(yaml, "");
  if (!config) throw EnvironmentError("a stored configuration is damaged: " + config.error().message);
  return yaml::emit(with_templates_filled(std::move(*config), keys, variables, now));
}

}  // namespace meshci::recipes
