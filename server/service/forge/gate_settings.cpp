#include "server/service/forge/gate_settings.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "common/core/text.h"

namespace meshci::service {
namespace {

std::vector<TrustedUser> read_trusted(recipes::Fields& fields) {
  std::vector<TrustedUser> users;
  for (const std::string& entry : fields.texts("trusted")) {
    if (std::string name, id; RE2::FullMatch(entry, R"(([\w.\[\]-]+)(?:=([1-9]\d{0,17}))?)", &name, &id)) {
      users.push_back({name, parse_number<std::int64_t>(id)});
    } else {
      fields.error("trusted", fmt::format("has '{}', which is no user's name", entry),
                   "write a list, in which a name may have its account's id: [ana, bo=583231]");
    }
  }
  return users;
}

// The words go into comments as they are, so they may hold no Markdown and mention nobody.
void read_commands(recipes::Fields& fields, GateSettings& gate) {
  for (const auto& [key, words] :
       {std::pair("test_command", &gate.test_command), std::pair("excuse_command", &gate.excuse_command)}) {
    *words = fields.text(key).value_or(*words);
    if (!RE2::FullMatch(*words, R"([/!]?[\w-]{1,20}( [\w-]{1,20}){0,3})"))
      fields.error(key, "is not one to four short words", "write it as `/meshci test`");
  }
  const std::string test = gate.test_command + " ";
  const std::string excuse = gate.excuse_command + " ";
  if (test.starts_with(excuse) || excuse.starts_with(test))
    fields.error("test_command", "cannot be told from `excuse_command`", "let neither begin with the other");
}

std::optional<std::chrono::seconds> read_poll(recipes::Fields& fields) {
  const bool has_hook = fields.value("webhook_secret_file") != nullptr;
  const yaml::Value* value = fields.value("poll");
  if (value == nullptr || value->text != "off")
    return fields.duration("poll").value_or(std::chrono::minutes(has_hook ? 5 : 1));
  if (!has_hook)
    fields.error("poll", "is off, and there is no webhook, so nothing could ever run",
                 "remove it, or add `webhook_secret_file`");
  return std::nullopt;
}

}  // namespace

GateSettings read_gate(recipes::Fields& fields) {
  GateSettings gate{.scope = fields.text("scope").value_or("nightly"),
                    .trusted = read_trusted(fields),
                    .trusts_writers = fields.flag("trust_writers").value_or(false),
                    .runs_drafts = fields.flag("run_drafts").value_or(false),
                    .poll_every = read_poll(fields)};
  read_commands(fields, gate);
  if (gate.trusted.empty() && !gate.trusts_writers)
    fields.error("trusted", "is missing, so nothing could ever run", "list user names, or set `trust_writers: true`");
  return gate;
}

}  // namespace meshci::service
