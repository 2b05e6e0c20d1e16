#include "server/service/pulls/trusted_users.h"

#include <fmt/core.h>

#include "common/core/text.h"
#include "common/platform/clock.h"
#include "server/service/log.h"

namespace meshci::service {
namespace {

struct KnownId {
  static constexpr TaskKind kKind = TaskKind::mark;
  std::int64_t id = 0;

  void fields(auto&& field) { field("id", id); }
};

// A name that nobody has stays nobody's, or whoever registered it later would be trusted.
std::int64_t known_id(const TaskContext& context, const Forge& forge, const std::string& name, const std::string& key) {
  if (const auto mark = context.store.outbox.find(key)) return payload_of<KnownId>(*mark).id;
  const std::int64_t id = forge.id_of(name);
  log(id == 0 ? Level::warning : Level::info, id == 0 ? "no_such_user" : "user_trusted",
      {{"project", context.project.name}, {"name", name}, {"id", id}});
  if (id == 0)
    tell_team(context, "no_such_user", context.project.name + " trusts a user who does not exist",
              fmt::format("nobody is named {0}. Correct `trusted`, or write it there as {0}=ID.", name));
  context.store.outbox.add(task_with(KnownId{id}, key), platform::now());
  return id;
}

}  // namespace

std::set<std::int64_t> trusted_ids(const TaskContext& context, const Forge& forge) {
  const ForgeSettings& settings = context.client().settings();
  const std::string prefix = fmt::format("trusted by {} ", context.project.name);
  std::set<std::string> keys;
  std::set<std::int64_t> ids;
  for (const TrustedUser& user : settings.gate.trusted) {
    const std::string key = fmt::format("{}{} at {}", prefix, lower_case(user.name), settings.api);
    keys.insert(key);
    ids.insert(user.id ? *user.id : known_id(context, forge, user.name, key));
  }
  for (const Task& mark : context.store.outbox.marks(prefix)) {
    if (!keys.contains(mark.key)) context.store.outbox.unmark(mark.key);
  }
  return ids;
}

bool is_trusted(const TaskContext& context, const Forge& forge, const User& user) {
  if (user.id == 0) return false;
  return trusted_ids(context, forge).contains(user.id) || (context.gate().trusts_writers && forge.may_push(user));
}

}  // namespace meshci::service
