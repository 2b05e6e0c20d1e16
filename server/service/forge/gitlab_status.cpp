// GitLab has no status of a commit as such. A status is a job in one pipeline of one project, and it holds up a merge
// only if that is the pipeline which the merge request shows.

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "common/core/json.h"
#include "server/service/forge/gitlab.h"

namespace meshci::service {
namespace {

// In the order of CommitState.
constexpr auto kGitlabStates = name_list("pending", "running", "success", "failed", "canceled");

// It takes a call to learn which head a merged result is of, so only the newest are asked about.
constexpr int kMostMergedResults = 3;

struct StatusPlace {
  std::string project;
  std::string commit;
  std::string ref;
  std::int64_t pipeline = 0;  // With none, GitLab makes one.
};

bool is_merged_result_of(const ForgeClient& client, const StatusPlace& place, const std::string& head) {
  const WebReply reply = client.send(
      "GET", client.api_url(fmt::format("/projects/{}/repository/commits/{}", place.project, place.commit)));
  return !is_denied(reply) && answer_in(reply, "reading a merged result")["parent_ids.1"] == head;
}

// The commit's pipelines, of which the request shows the first. The others may have had the status before it came.
std::vector<StatusPlace> places_among(const std::vector<FlatJson>& pipelines, const ForgeClient& client,
                                      const CommitStatus& status) {
  const std::string merge_ref = fmt::format("refs/merge-requests/{}/merge", status.number);
  int left_to_ask = status.queue_ref.empty() ? kMostMergedResults : 0;
  std::vector<StatusPlace> places;
  for (const FlatJson& it : pipelines) {
    const StatusPlace place{it["project_id"], it["sha"], it["ref"], it.number("id")};
    if (place.commit == status.commit ||
        (place.ref == merge_ref && left_to_ask-- > 0 && is_merged_result_of(client, place, status.commit)))
      places.push_back(place);
  }
  return places;
}

WebReply post_to(const StatusPlace& place, const ForgeClient& client, const std::string& name,
                 const CommitStatus& status) {
  Json body = {{"state", std::string(kGitlabStates.at(static_cast<std::size_t>(status.state)))},
               {"name", name},
               {"description", description_of(status)},
               {"ref", place.ref}};
  if (!status.url.empty()) body["target_url"] = status.url;
  if (place.pipeline != 0) body["pipeline_id"] = place.pipeline;
  return client.send("POST", client.api_url(fmt::format("/projects/{}/statuses/{}", place.project, place.commit)),
                     to_text(body));
}

}  // namespace

void Gitlab::set_status(const std::string& name, const CommitStatus& status) const {
  const auto request = read_pull("/merge_requests", status.number);
  if (!request) return;
  const std::string url =
      client().repository_url(fmt::format("/merge_requests/{}/pipelines?per_page=100", status.number));
  std::vector<StatusPlace> places =
      places_among(client().ask("listing pipelines", "GET", url).items(), client(), status);
  if (places.empty()) {
    const std::string source = (*request)["source_project_id"];
    // The commit has left its train or its branch, or the fork has been deleted.
    if (!status.queue_ref.empty() || (*request)["sha"] != status.commit || source.empty()) return;
    places.push_back({source, status.commit, status.branch});
  }
  for (const StatusPlace& place : places) {
    const WebReply reply = post_to(place, client(), name, status);
    if (is_denied(reply) && &place != &places.front()) continue;
    if (is_denied(reply) && place.project != (*request)["target_project_id"]) throw ForkRefusal();
    const bool is_so_already = reply.status == 400 && reply.body.find("Cannot transition status") != std::string::npos;
    if (!is_so_already) answer_in(reply, "setting a commit's status");
  }
}

}  // namespace meshci::service
