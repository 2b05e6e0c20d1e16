#include <array>
#include <string_view>

#include <re2/re2.h>

#include "common/yaml/value.h"

namespace meshci::yaml {
namespace {

struct Resolver {
  ScalarType type;
  std::string_view tag;
  RE2 plain;
};

// The types of YAML 1.1.
const auto& resolvers() {
  static const std::array<Resolver, 5> all = {{
      {ScalarType::null, "tag:yaml.org,2002:null", "~|null|Null|NULL|"},
      {ScalarType::flag, "tag:yaml.org,2002:bool",
       "[Yy]es|YES|[Nn]o|NO|[Tt]rue|TRUE|[Ff]alse|FALSE|[Oo]n|ON|[Oo]ff|OFF"},
      {ScalarType::integer, "tag:yaml.org,2002:int",
       R"([-+]?(0b[01_]+|0[0-7_]*|0x[\da-fA-F_]+|[1-9][\d_]*(:[0-5]?\d)*))"},
      {ScalarType::real, "tag:yaml.org,2002:float",
       R"(([-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)([eE][-+]\d+)?|[-+]?\d[\d_]*(:[0-5]?\d)+\.[\d_]*|)"
       R"([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))"},
      {ScalarType::date, "tag:yaml.org,2002:timestamp",
       R"(\d{4}-\d\d-\d\d|\d{4}-\d\d?-\d\d?[Tt \t]+\d\d?:\d\d:\d\d.*)"},
  }};
  return all;
}

}  // namespace

ScalarType type_of(const std::string& text, bool quoted, const std::string& tag) {
  const bool is_implicit = tag == "!" || (tag.empty() && !quoted);
  for (const Resolver& resolver : resolvers()) {
    if (is_implicit ? RE2::FullMatch(text, resolver.plain) : tag == resolver.tag) return resolver.type;
  }
  return ScalarType::text;
}

}  // namespace meshci::yaml
