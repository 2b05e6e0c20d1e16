#include "server/service/credential_check.h"

#include <fmt/core.h>

#include "common/logs/text.h"
#include "server/service/forge/permissions.h"

namespace meshci::service {
namespace {

constexpr const char* kReachFix = "check the address and the credential; a server of your own may need `ca_file`";

std::string words_of(const WebReply& reply) {
  return fmt::format("{}{}", reply.status == 0 ? "" : fmt::format("{} ", reply.status),
                     logs::shortened(logs::shown_text(reply.body), 200));
}

void try_repository(const ServedProject& project, std::vector<InputError>& faults) try {
  operations::run_with_remote(project.mirror->remote,
                              {.argv = {"git", "--git-dir", project.tree, "ls-remote", "origin", "HEAD"}},
                              fmt::format("project {}: git cannot read {}", project.name, project.git));
} catch (const operations::FetchError& error) {
  faults.push_back({.message = error.what(),
                    .fix = project.mirror->remote.token
                               ? "check the URL; on GitHub the token needs Contents: read, and on GitLab the scope api"
                               : "check the URL, and the account's own keys and credential helpers. A provider's token "
                                 "is used only for an https:// URL on its own server"});
}

void try_provider(const ServedProject& project, std::vector<InputError>& faults) try {
  const ForgeSettings& forge = project.forge.value();
  ForgeTurns turns;
  const std::atomic<bool> never = false;
  for (const std::string& missing :
       missing_permissions({forge, turns, never}, project.issues ? project.issues->repository : "")) {
    faults.push_back(
        {.message = fmt::format("project {}: the {} lacks {}", project.name, forge.app ? "App" : "token", missing),
         .fix = forge.app ? "grant it in the App's settings, and accept the change where the App is installed"
                          : "grant it, as docs/access.md says"});
  }
} catch (const EnvironmentError& error) {
  faults.push_back({.message = fmt::format("project {}: {}", project.name, error.what()), .fix = kReachFix});
}

// Slack answers an empty message with a 400 only if the webhook is alive.
void try_slack(const Config& config, const ServedProject& project, const std::string& whose,
               const std::vector<Receiver>& receivers, std::vector<InputError>& faults) {
  for (const Receiver& receiver : receivers) {
    if (receiver.channel != Channel::slack) continue;
    const WebReply reply =
        call({.method = "POST", .url = receiver.address, .body = R"({"text": ""})", .ca_file = config.ca_file});
    if (reply.ok() || reply.status == 400) continue;
    faults.push_back(
        {.message = fmt::format("project {}: the Slack webhook of {} fails: {}", project.name, whose, words_of(reply)),
         .fix = kReachFix});
  }
}

}  // namespace

std::vector<InputError> try_credentials(const Config& config) {
  std::vector<InputError> faults;
  if (config.smtp) {
    if (const WebReply reply = try_mail_server(*config.smtp); !reply.ok())
      faults.push_back({.message = "the mail server fails: " + words_of(reply), .fix = kReachFix});
  }
  for (const auto& [name, project] : config.projects) {
    if (project.forge) try_provider(project, faults);
    if (project.mirror) try_repository(project, faults);
    try_slack(config, project, "the team", project.team, faults);
    for (const auto& [owner, receivers] : project.owners) try_slack(config, project, owner, receivers, faults);
  }
  return faults;
}

}  // namespace meshci::service
