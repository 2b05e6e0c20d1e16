#pragma once

// The JSON Schema of what codec::write makes of a type. It comes from the same `fields`.

#include <functional>
#include <map>
#include <span>
#include <typeindex>

#include "common/core/json_codec.h"

namespace meshci {

// The named schemas of one OpenAPI document.
class Schemas {
 public:
  // Returns a reference to the schema of a type, and calls `describe` if the type is new. The schema has the type's
  // name, less its namespace and a final "Document".
  Json reference_to(const std::type_info& type, const std::function<Json()>& describe);
  // A double: a number, or one of the three words that codec::write has for what is not finite.
  Json reference_to_real();

  Json by_name() const;

 private:
  Json reference_to(const std::string& name, const std::type_info& type, const std::function<Json()>& describe);

  std::map<std::string, std::type_index> types_;
  std::map<std::string, Json> schemas_;
};

namespace codec {

// These are not templates, so that each type adds little to the time that it takes to compile.
Json plain_schema(const char* type, const char* format = nullptr);
Json enum_schema(std::span<const std::string_view> names);
Json container_schema(const char* type, const char* keyword, Json of_each);
Json either_schema(Json first, Json second);
void add_property(Json& object, const char* name, Json schema, bool is_required);

template <class T>
Json schema(Schemas& all);

template <class T>
void describe_field(Json& object, const char* name, Schemas& all) {
  if constexpr (IsA<T, OtherFields>) {
    object["additionalProperties"] = schema<typename T::mapped_type>(all);
  } else if constexpr (IsA<T, Omittable>) {
    add_property(object, name, schema<typename T::value_type>(all), false);
  } else {
    add_property(object, name, schema<T>(all), true);
  }
}

// It calls `fields` on a default value, only to learn the types. So `fields` must name the same ones for any value.
template <class T>
Json schema(Schemas& all) {
  if constexpr (Record<T>) {
    return all.reference_to(typeid(T), [&] {
      Json object = plain_schema("object");
      const T value{};
      fields(value, [&]<class Member>(const char* name, const Member&) { describe_field<Member>(object, name, all); });
      return object;
    });
  } else if constexpr (NamedEnum<T>) {
    return all.reference_to(typeid(T), [] { return enum_schema(names_of(T{})); });
  } else if constexpr (IsA<T, std::optional>) {
    return either_schema(schema<typename T::value_type>(all), plain_schema("null"));
  } else if constexpr (IsA<T, std::variant>) {
    static_assert(std::variant_size_v<T> == 2);
    return either_schema(schema<std::variant_alternative_t<0, T>>(all), schema<std::variant_alternative_t<1, T>>(all));
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    return plain_schema("string");
  } else if constexpr (Is<T, Time>) {
    return plain_schema("string", "date-time");
  } else if constexpr (Is<T, bool>) {
    return plain_schema("boolean");
  } else if constexpr (Is<T, double>) {
    return all.reference_to_real();
  } else if constexpr (std::is_integral_v<T> || Is<T, std::chrono::seconds>) {
    return plain_schema("integer");
  } else if constexpr (requires { typename T::mapped_type; }) {
    return container_schema("object", "additionalProperties", schema<typename T::mapped_type>(all));
  } else {
    return container_schema("array", "items", schema<typename T::value_type>(all));
  }
}

}  // namespace codec
}  // namespace meshci
