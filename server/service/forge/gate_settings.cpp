#include <fmt/core.h>
#include <re2/re2.h>

#include "server/service/forge/settings.h"

namespace meshci::service {

GateSettings read_gate(recipes::Fields& fields) {
  GateSettings gate{fields.text("scope").value_or("nightly"), fields.texts("trusted"),
                    fields.flag("trust_writers").value_or(false)};
  for (const std::string& name : gate.trusted) {
    if (!RE2::FullMatch(name, R"([\w.\[\]-]+)"))
      fields.error("trusted", fmt::format("has '{}', which is no user's name", name), "write a list: [ana, bo]");
  }
  if (gate.trusted.empty() && !gate.trusts_writers)
    fields.error("trusted", "is missing, so nothing could ever run", "list user names, or set `trust_writers: true`");
  return gate;
}

}  // namespace meshci::service
