#pragma once

// Reads and writes any type that has a `fields`. Only the files that list fields include it.

#include <boost/preprocessor/seq/for_each.hpp>
#include <boost/preprocessor/stringize.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>
#include <cmath>
#include <cstdlib>
#include <map>
#include <type_traits>
#include <variant>

#include <nlohmann/json.hpp>

#include "common/core/error.h"
#include "common/core/json.h"

namespace meshci {

// Each `fields` lists the JSON fields of one type. Writing, reading and the type's schema all come from that list.
// A name that is listed twice keeps its first place, and takes its last value.
template <class T, class Wanted>
concept Is = std::is_same_v<std::remove_const_t<T>, Wanted>;

// Lists members under their own names: MESHCI_FIELDS(it, a, b) is field("a", it.a); field("b", it.b). Users and stored
// records know those names, so a member that is renamed must be listed by hand, under its old name.
#define MESHCI_FIELDS(object, ...) BOOST_PP_SEQ_FOR_EACH(MESHCI_FIELD, object, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))
#define MESHCI_FIELD(r, object, member) field(BOOST_PP_STRINGIZE(member), (object).member);

// These three are for documents, which are written and never read.

// A field that is left out if it is empty. A std::optional would be null.
template <class T>
struct Omittable {
  using value_type = T;
  std::optional<T> value;
};

// An object whose keys keep their order.
template <class T>
struct JsonObject {
  using mapped_type = T;
  std::vector<std::pair<std::string, T>> members;
};

// Fields whose names are known only when they are written. It is listed last, and replaces none of the others.
template <class T>
struct OtherFields : JsonObject<T> {};

namespace codec {

template <class T, template <class...> class Template>
constexpr bool kIsInstance = false;
template <template <class...> class Template, class... Arguments>
constexpr bool kIsInstance<Template<Arguments...>, Template> = true;
template <class T, template <class...> class Template>
concept IsA = kIsInstance<T, Template>;

template <class T>
concept Record = requires(T& value) { fields(value, [](const char*, auto&) {}); };
template <class T>
concept RecordsByName = IsA<T, std::map> && Record<typename T::mapped_type>;

// An ordered_json copies all its members whenever it grows.
constexpr std::size_t kUsualFields = 8;

template <class T>
Json write(const T& value);

template <class T>
void write_field(Json& object, const char* name, const T& value) {
  if constexpr (IsA<T, OtherFields>) {
    const Json others = write<JsonObject<typename T::mapped_type>>(value);
    for (const auto& other : others.items()) object.emplace(other.key(), Json(other.value()));
  } else if constexpr (IsA<T, Omittable>) {
    if (value.value) object[name] = write(*value.value);
  } else {
    object[name] = write(value);
  }
}

template <class T>
Json write(const T& value) {
  if constexpr (Record<T>) {
    Json json = Json::object();
    json.get_ref<Json::object_t&>().reserve(kUsualFields);
    fields(value, [&](const char* name, const auto& member) { write_field(json, name, member); });
    return json;
  } else if constexpr (IsA<T, JsonObject>) {
    Json json = Json::object();
    for (const auto& [name, member] : value.members) json[name] = write(member);
    return json;
  } else if constexpr (RecordsByName<T>) {
    Json json = Json::object();
    auto& members = json.get_ref<Json::object_t&>();
    members.reserve(value.size());
    for (const auto& [name, member] : value) members.emplace_back(name, write(member));
    return json;
  } else if constexpr (IsA<T, std::variant>) {
    return std::visit([](const auto& alternative) { return write(alternative); }, value);
  } else if constexpr (IsA<T, std::vector>) {
    Json json = Json::array();
    for (const auto& item : value) json.push_back(write(item));
    return json;
  } else if constexpr (IsA<T, std::optional>) {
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
  } else if constexpr (RecordsByName<T>) {
    for (const auto& member : json.items()) read(member.value(), value[member.key()]);
  } else if constexpr (IsA<T, std::vector>) {
    for (const Json& item : json) read(item, value.emplace_back());
  } else if constexpr (IsA<T, std::optional>) {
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
