#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/core/names.h"
#include "common/core/time.h"

namespace meshci {

// Each role may do all that the roles before it may.
enum class Role { viewer, operates, admin };
constexpr auto names_of(Role) { return name_list("viewer", "operator", "admin"); }

// An API token. Its secret is shown once, and only a hash of that is kept.
struct Token {
  std::int64_t id = 0;
  std::string name;
  Role role = Role::viewer;
  Time created_at;
  std::optional<Time> expires_at;
  std::optional<Time> revoked_at;

  const char* status_at(Time time) const { return revoked_at ? "revoked" : holds_at(time) ? "active" : "expired"; }
  bool holds_at(Time time) const { return !revoked_at && (!expires_at || time < *expires_at); }
};

// One request or command that changed something, and who made it.
struct AuditEntry {
  std::int64_t id = 0;
  Time time;
  std::string actor;
  std::string address;
  std::string action;
  std::string detail;
};

}  // namespace meshci
