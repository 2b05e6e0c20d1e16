#include "server/service/forge/forge.h"

#include <algorithm>

#include <fmt/core.h>
#include <re2/re2.h>

#include "common/logs/text.h"
#include "server/service/forge/github.h"
#include "server/service/forge/gitlab.h"

namespace meshci::service {
namespace {

constexpr const char* kMarker = "<!-- meshci -->";
constexpr std::size_t kDescriptionBytes = 137;  // GitHub takes 140, and shortening adds three.

}  // namespace

bool Forge::trusts(const User& user) const {
  const GateSettings& gate = client_.settings().gate;
  if (user.name.empty()) return false;
  return std::ranges::any_of(gate.trusted, [&](const std::string& name) { return is_same_name(name, user.name); }) ||
         (gate.trusts_writers && may_push(user));
}

void Forge::set_comment(std::int64_t number, const std::string& markdown) const {
  const std::string account = client_.account();
  std::optional<std::int64_t> own;
  list_comments(number, [&](const Comment& comment) {
    // Anyone can write the marker, so the author counts too.
    if (comment.text.starts_with(kMarker) && is_same_name(comment.author.name, account)) own = comment.id;
    return !own;
  });
  write_comment(number, own, fmt::format("{}\n{}", kMarker, markdown));
}

std::unique_ptr<Forge> make_forge(const ForgeClient& client) {
  if (client.settings().provider == Provider::github) return std::make_unique<Github>(client);
  return std::make_unique<Gitlab>(client);
}

bool is_full_hash(const std::string& text) { return RE2::FullMatch(text, "[0-9a-f]{40}|[0-9a-f]{64}"); }

Pull checked(Pull pull) {
  if (!is_full_hash(pull.head) || pull.base.empty()) throw EnvironmentError("the pull request names no commit or base");
  return pull;
}

std::string description_of(const CommitStatus& status) {
  return logs::shortened(status.description, kDescriptionBytes);
}

}  // namespace meshci::service
