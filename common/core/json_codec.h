#pragma once

// Reads and writes any type that has a `fields`. It is for the files that define the JSON forms.

#include <cmath>
#include <cstdlib>
#include <type_traits>

#include <nlohmann/json.hpp>

#include "common/core/error.h"
#include "common/core/json.h"

namespace meshci {

// Each `fields` names the JSON fields of one type, once for both directions.
template <class T, class Wanted>
concept Is = std::is_same_v<std::remove_const_t<T>, Wanted>;

namespace codec {

template <class T>
concept Record = requires(T& value) { fields(value, [](const char*, auto&) {}); };
template <class T>
concept Optional = Is<T, std::optional<typename T::value_type>>;
template <class T>
concept List = Is<T, std::vector<typename T::value_type>>;

template <class T>
Json write(const T& value) {
  if constexpr (Record<T>) {
    Json json = Json::object();
    fields(value, [&](const char* name, const auto& member) { json[name] = write(member); });
    return json;
  } else if constexpr (List<T>) {
    Json json = Json::array();
    for (const auto& item : value) json.push_back(write(item));
    return json;
  } else if constexpr (Optional<T>) {
    return value ? write(*value) : Json();
  } else if constexpr (NamedEnum<T>) {
    return name_of(value);
  } else if constexpr (Is<T, std::chrono::seconds>) {
    return value.count();
  } else if constexpr (Is<T, Time>) {
    return to_iso8601(value);
  } else if constexpr (Is<T, double>) {
    // JSON has no such numbers. Python's float() and JavaScript's Number() both read these spellings.
    if (std::isnan(value)) return "NaN";
    if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
    return value;
  } else {
    return value;
  }
}

template <class T>
void read(const Json& json, T& value) {
  if constexpr (Record<T>) {
    fields(value, [&](const char* name, auto& member) {
      if (const auto found = json.find(name); found != json.end()) read(*found, member);
    });
  } else if constexpr (List<T>) {
    for (const Json& item : json) read(item, value.emplace_back());
  } else if constexpr (Optional<T>) {
    if (!json.is_null()) read(json, value.emplace());
  } else if constexpr (NamedEnum<T>) {
    const auto named = from_name<T>(json.get<std::string>());
    if (!named) throw EnvironmentError("a record holds " + to_text(json) + ", which this version does not know");
    value = *named;
  } else if constexpr (Is<T, std::chrono::seconds>) {
    value = T(json.get<std::int64_t>());
  } else if constexpr (Is<T, Time>) {
    const auto time = parse_iso8601(json.get<std::string>());
    if (!time) throw EnvironmentError("a record holds " + to_text(json) + " in place of a time");
    value = *time;
  } else if constexpr (Is<T, double>) {
    value = json.is_string() ? std::strtod(json.get<std::string>().c_str(), nullptr) : json.get<double>();
  } else {
    json.get_to(value);
  }
}

}  // namespace codec

template <class T>
std::string encode(const T& value) {
  return to_text(codec::write(value));
}

template <class T>
T decode(std::string_view text) {
  try {
    T value{};
    codec::read(Json::parse(text), value);
    return value;
  } catch (const Json::exception& error) {
    throw EnvironmentError(std::string("a record is damaged: ") + error.what());
  }
}

#define MESHCI_CODEC(Type)                  \
  template std::string encode(const Type&); \
  template Type decode<Type>(std::string_view)  // NOLINT(bugprone-macro-parentheses): a type takes none.

}  // namespace meshci
