// A commit's status as a check run, which only an App can make.

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "common/core/json.h"
#include "common/logs/text.h"
#include "server/service/digest.h"
#include "server/service/forge/github.h"
#include "server/service/forge/github_app.h"

namespace meshci::service {
namespace {

// GitHub's limits. Shortening adds three bytes.
constexpr std::size_t kAnnotationsInACall = 50;
constexpr std::size_t kSummaryBytes = 65'532;
constexpr std::size_t kTitleBytes = 252;
constexpr std::size_t kMessageBytes = 2000;  // It takes 64 KB, which nobody would read there.

// In the order of CommitState. None is `neutral` or `skipped`, which a required check takes for a pass.
constexpr auto kCheckStatuses = name_list("queued", "in_progress", "completed", "completed", "completed");
constexpr auto kCheckConclusions = name_list("", "", "success", "failure", "cancelled");

// GitHub shows an annotation as plain text.
Json annotation_json(const Annotation& one) {
  return {{"path", one.path},
          {"start_line", one.line},
          {"end_line", one.line},
          {"annotation_level", one.severity == Severity::error ? "failure" : "warning"},
          {"title", std::string(name_of(one.code))},
          {"message", logs::shortened(one.message, kMessageBytes)}};
}

// It is cut between lines, since text from a log would no longer be quoted in half of one.
std::string summary_of(const CommitStatus& status) {
  const std::string& text = status.details;
  return text.size() <= kSummaryBytes ? text : text.substr(0, text.rfind('\n', kSummaryBytes) + 1) + "...";
}

// Annotations can only be added to, and a run that has ended stays so. Its external id is a digest of all
// that it is to have, so an answer that is sent again after a crash goes on where it stopped.
bool can_become(const FlatJson& run, const Json& wanted) {
  const bool has_no_others =
      run.number("output.annotations_count") == 0 || run["external_id"] == wanted.value("external_id", "");
  return has_no_others && (run["status"] != "completed" || run["conclusion"] == wanted.value("conclusion", ""));
}

}  // namespace

void Github::set_check_run(const std::string& name, const CommitStatus& status) const {
  Json annotations = Json::array();
  for (const Annotation& one : status.annotations) annotations.push_back(annotation_json(one));
  const auto state = static_cast<std::size_t>(status.state);
  Json body = {
      {"name", name},
      {"external_id", sha256(to_text(annotations))},
      {"status", std::string(kCheckStatuses.at(state))},
      {"output", {{"title", logs::shortened(status.description, kTitleBytes)}, {"summary", summary_of(status)}}}};
  if (!kCheckConclusions.at(state).empty()) body["conclusion"] = std::string(kCheckConclusions.at(state));
  if (!status.url.empty()) body["details_url"] = status.url;

  const std::string own =
      fmt::format("/commits/{}/check-runs?check_name={}&app_id={}", status.commit, url_encoded(name),
                  client().settings().app->installation(client().settings()).app_id);
  const auto runs = client().ask("listing check runs", "GET", client().repository_url(own)).items("check_runs");
  const auto newest = std::ranges::max_element(runs, {}, [](const FlatJson& run) { return run.number("id"); });
  const bool is_reused = newest != runs.end() && can_become(*newest, body);
  std::int64_t id = is_reused ? newest->number("id") : 0;
  auto sent = static_cast<std::size_t>(is_reused ? newest->number("output.annotations_count") : 0);
  for (bool is_first = true; is_first || sent < annotations.size(); is_first = false) {
    Json call = body;
    for (const std::size_t end = std::min(sent + kAnnotationsInACall, annotations.size()); sent < end; ++sent)
      call["output"]["annotations"].push_back(annotations[sent]);
    if (id == 0) call["head_sha"] = status.commit;
    const std::string url = client().repository_url(id == 0 ? "/check-runs" : fmt::format("/check-runs/{}", id));
    id = client().ask("writing the check run", id == 0 ? "POST" : "PATCH", url, to_text(call)).number("id");
  }
}

}  // namespace meshci::service
