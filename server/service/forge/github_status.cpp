#include "server/service/forge/github.h"

namespace meshci::service {
namespace {

// In the order of CommitState.
constexpr auto kGithubStates = name_list("pending", "pending", "success", "failure", "error");

}  // namespace

void Github::set_status(const std::string& name, const CommitStatus& status) const {
  if (client().settings().app) return set_check_run(name, status);
  FlatJson body = {{"state", std::string(kGithubStates.at(static_cast<std::size_t>(status.state)))},
                   {"context", name},
                   {"description", description_of(status)}};
  if (!status.url.empty()) body.set("target_url", status.url);
  client().ask("setting a commit's status", "POST", client().repository_url("/statuses/" + status.commit),
               body.to_json());
}

}  // namespace meshci::service
