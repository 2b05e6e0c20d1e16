#include "server/service/forge/permissions.h"

#include <fmt/core.h>

#include "common/platform/clock.h"
#include "server/service/forge/forge.h"
#include "server/service/forge/github_app.h"
#include "server/service/task_error.h"

namespace meshci::service {
namespace {

struct GitlabRole {
  int level;
  const char* name;
};
constexpr GitlabRole kReporterRole{20, "Reporter"};
constexpr GitlabRole kDeveloperRole{30, "Developer"};

// A 422 comes only after the permission has been checked.
bool is_forbidden(const WebReply& reply) {
  if (is_denied(reply)) return true;
  if (!reply.ok() && reply.status != 422) throw_for("trying the credential", reply, platform::now());
  return false;
}

std::vector<std::string> missing_of_app(const ForgeClient& client, const std::string& issues_in) {
  Installation installation = client.settings().app->installation(client.settings());
  std::vector<std::string> missing;
  if (installation.permissions["checks"] != "write") missing.emplace_back("Checks: write");
  if (installation.permissions["contents"].empty()) missing.emplace_back("Contents: read");
  if (installation.permissions["pull_requests"] != "write") missing.emplace_back("Pull requests: write");
  if (issues_in.empty()) return missing;
  if (installation.permissions["issues"] != "write" ||
      is_forbidden(client.send("GET", client.api_url(fmt::format("/repos/{}/issues?per_page=1", issues_in)))))
    missing.push_back("Issues: write, on " + issues_in);
  return missing;
}

// GitHub does not say what a fine-grained token may do. So each write is tried with what it must turn down: a commit
// that cannot exist, a name that no branch can have, and no title.
std::vector<std::string> missing_of_github_token(const ForgeClient& client, const std::string& issues_in) {
  const WebReply listing = client.send("GET", client.repository_url("/pulls?per_page=1"));
  if (is_forbidden(listing) && listing.status == 404) return {"access to " + client.settings().repository};
  std::vector<std::string> missing;
  if (is_forbidden(client.send("GET", client.repository_url("/git/matching-refs/heads/gh-readonly-queue"))))
    missing.emplace_back("Contents: read");
  const auto attempt = [&](const std::string& permission, const std::string& url, const FlatJson& body) {
    if (is_forbidden(client.send("POST", url, body.to_json()))) missing.push_back(permission);
  };
  attempt("Commit statuses: write", client.repository_url("/statuses/" + std::string(40, '0')), {{"state", "pending"}});
  attempt("Pull requests: write", client.repository_url("/pulls"), {{"head", "no branch"}, {"base", "no branch"}});
  if (!issues_in.empty())
    attempt("Issues: write, on " + issues_in, client.api_url("/repos/" + issues_in + "/issues"), {{"title", ""}});
  client.account();
  return missing;
}

std::vector<std::string> missing_of_gitlab_token(const ForgeClient& client, const std::string& issues_in) {
  // An OAuth token cannot ask about itself.
  if (const WebReply reply = client.send("GET", client.api_url("/personal_access_tokens/self")); reply.ok()) {
    const FlatJson token = answer_in(reply, "asking for the token's scopes");
    int index = 0;
    const auto scope = [&] { return token[fmt::format("scopes.{}", index)]; };
    while (!scope().empty() && scope() != "api") ++index;
    if (scope().empty()) return {"the scope api"};
  }
  const FlatJson user = client.ask("asking whose token it is", "GET", client.api_url("/user"));
  std::vector<std::string> missing;
  const auto need = [&](const GitlabRole& role, const std::string& project) {
    const WebReply reply = client.send(
        "GET", client.api_url(fmt::format("/projects/{}/members/all/{}", url_encoded(project), user.number("id"))));
    if (is_forbidden(reply) || answer_in(reply, "asking for the token's role").number("access_level") < role.level)
      missing.push_back(fmt::format("the role {} in {}", role.name, project));
  };
  if (user["is_admin"] == "true") return missing;
  need(kDeveloperRole, client.settings().repository);
  if (!issues_in.empty()) need(kReporterRole, issues_in);
  return missing;
}

}  // namespace

std::vector<std::string> missing_permissions(const ForgeClient& client, const std::string& issues_in) {
  if (client.settings().provider == Provider::gitlab) return missing_of_gitlab_token(client, issues_in);
  return client.settings().app ? missing_of_app(client, issues_in) : missing_of_github_token(client, issues_in);
}

}  // namespace meshci::service
