#include "server/service/forge/forge.h"

#include <date/date.h>

#include <sstream>

#include <fmt/core.h>
#include <re2/re2.h>

#include "common/core/text.h"
#include "common/logs/text.h"
#include "common/platform/clock.h"
#include "server/service/forge/github.h"
#include "server/service/forge/gitlab.h"
#include "server/service/task_error.h"

namespace meshci::service {
namespace {

constexpr std::size_t kDescriptionBytes = 137;  // GitHub takes 140, and shortening adds three.

}  // namespace

void Forge::set_comment(std::int64_t number, const std::string& topic, const std::string& markdown) const {
  const std::string marker = fmt::format("<!-- meshci {}-->", topic.empty() ? "" : topic + " ");
  const std::string account = client_.account();
  std::optional<std::int64_t> own;
  list_comments(number, [&](const Comment& comment) {
    // Anyone can write the marker, so the author counts too.
    if (comment.text.starts_with(marker) && is_same_name(comment.author.name, account)) own = comment.id;
    return !own;
  });
  write_comment(number, own, fmt::format("{}\n{}", marker, markdown));
}

std::optional<FlatJson> Forge::read_pull(const std::string& path, std::int64_t number) const {
  const WebReply reply = client_.send("GET", client_.repository_url(fmt::format("{}/{}", path, number)));
  if (reply.status != 404) return answer_in(reply, "reading the pull request");
  client_.ask("reading the pull requests", "GET", client_.repository_url(path + "?per_page=1"));
  return std::nullopt;
}

std::vector<FlatJson> Forge::items_if_allowed(const std::string& what, const std::string& url) const {
  const WebReply reply = client_.send("GET", url);
  return is_denied(reply) ? std::vector<FlatJson>() : answer_in(reply, what).items();
}

std::unique_ptr<Forge> make_forge(const ForgeClient& client) {
  if (client.settings().provider == Provider::github) return std::make_unique<Github>(client);
  return std::make_unique<Gitlab>(client);
}

bool is_full_hash(const std::string& text) { return RE2::FullMatch(text, "[0-9a-f]{40}|[0-9a-f]{64}"); }

bool is_denied(const WebReply& reply) {
  return (reply.status == 403 || reply.status == 404) && !rate_limited_until(reply, platform::now());
}

// A GitLab of one's own writes its times in its own zone.
Time time_in(const FlatJson& document, const std::string& path) {
  std::istringstream stream(replace_all(document[path], "Z", "+00:00"));
  Time time;
  if (!date::from_stream(stream, "%FT%T%Ez", time)) throw EnvironmentError("the provider's " + path + " is no time");
  return time;
}

Pull checked(Pull pull) {
  if (!is_full_hash(pull.head) || pull.base.empty()) throw EnvironmentError("the pull request names no commit or base");
  return pull;
}

std::string description_of(const CommitStatus& status) {
  return logs::shortened(status.description, kDescriptionBytes);
}

}  // namespace meshci::service
