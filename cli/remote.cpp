#include "cli/remote.h"

#include <fmt/core.h>

#include "cli/console.h"
#include "server/report/tally.h"

namespace meshci::cli {
namespace {

// A bisection has none.
report::JobTally tally_in(const Json& document) {
  report::JobTally tally;
  for (const Json& some : document.value("tally", Json::array())) {
    const Json& excused = some.at("excused");
    if (const auto status = from_name<JobStatus>(some.value("status", "")))
      tally.push_back({*status, excused.is_null() ? std::nullopt : from_name<Excused>(excused.get<std::string>()),
                       some.value("count", 0)});
  }
  return tally;
}

}  // namespace

std::string pipeline_path(const std::string& word) { return "/pipelines/" + service::url_encoded(word); }

std::string pipeline_path_of(const Json& pipeline) { return pipeline_path(std::to_string(pipeline.value("id", 0L))); }

Result<std::string> project_path(const Client& client, const std::string& name) {
  if (!name.empty()) return "/projects/" + service::url_encoded(name);
  const auto all = client.json("GET", "/projects");
  if (!all) return fail(all.error());
  if (all->at("projects").size() != 1)
    return fail({.message = "the service does not have exactly one project", .fix = "name one with --project"});
  return "/projects/" + service::url_encoded(all->at("projects")[0].value("name", ""));
}

Json selection_of(const operations::Request& request, const std::string& ref) {
  return {{"scope", request.scope},
          {"ref", given(ref)},
          {"jobs", request.jobs},
          {"cluster", given(request.cluster)},
          {"changed_since", given(request.changed_since)},
          {"strict", request.strict}};
}

Result<Json> start_remotely(Client& client, const std::string& path, const Json& parameters) {
  // A wrong address must be an error, and not be waited for as a restart is.
  if (const auto reached = client.call("GET", "/projects"); !reached) return fail(reached.error());
  client.wait_through_restarts();
  return client.json("POST", path, parameters);
}

Result<Json> await(Client& client, const std::string& path, const char* view) {
  client.wait_through_restarts();
  constexpr std::chrono::milliseconds kServerPause{500};
  std::string said;
  for (int interrupts = 0;;) {
    auto state = client.json("GET", path + view);
    if (!state || state->value("status", "") != "running" || interrupts > 1) return state;
    const std::string line = report::tally_text(tally_in(*state));
    if (std::exchange(said, line) != line) print_aside(line + "\n");
    const int before = std::exchange(interrupts, client.interrupts_after(kServerPause));
    if (before > 0 || interrupts == 0) continue;
    print_aside("Cancelling. Interrupt again to leave without waiting.\n");
    if (const auto cancelled = client.call("POST", path + "/cancel"); !cancelled) return fail(cancelled.error());
  }
}

}  // namespace meshci::cli
