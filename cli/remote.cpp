// Each command, as calls of the service's API.

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "cli/client.h"
#include "cli/console.h"
#include "cli/log_printer.h"
#include "server/operations/accept.h"
#include "server/report/history_text.h"

namespace meshci::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto kServerPause = 500ms;
constexpr int kPage = 1000;

using Remote = Result<ExitCode> (*)(const Arguments&, Client&);

Json given(const std::string& text) { return text.empty() ? Json() : Json(text); }
template <class T>
Json given(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

std::string pipeline_path(const Arguments& it, const char* otherwise = "last") {
  return "/pipelines/" + service::url_encoded(it.pipeline.empty() ? otherwise : it.pipeline);
}

std::string job_path(const Arguments& it) { return pipeline_path(it) + "/jobs/" + service::url_encoded(it.job); }

Json night_of(const Arguments& it, Json more = Json::object()) {
  more.update({{"branch", given(it.request.branch)}, {"project", given(it.project)}});
  return more;
}

Json selection_of(const Arguments& it) {
  const operations::Request& asked = it.request;
  return {{"scope", asked.scope},
          {"ref", given(it.ref)},
          {"jobs", asked.jobs},
          {"cluster", given(asked.cluster)},
          {"changed_since", given(asked.changed_since)},
          {"strict", asked.strict}};
}

Result<std::string> project_path(const Arguments& it, const Client& client) {
  if (!it.project.empty()) return "/projects/" + service::url_encoded(it.project);
  const auto all = client.json("GET", "/projects", {});
  if (!all) return fail(all.error());
  if (all->at("projects").size() != 1)
    return fail({.message = "the service has not exactly one project", .fix = "name one with --project"});
  return "/projects/" + service::url_encoded(all->at("projects")[0].value("name", ""));
}

// Until what `path` shows is no longer running. The first interrupt cancels it, and the second leaves.
Result<Json> await(Client& client, const std::string& path, const char* view) {
  client.be_patient();
  std::string said;
  for (int interrupts = 0;;) {
    auto state = client.json("GET", path + view, {});
    if (!state || state->value("status", "") != "running" || interrupts > 1) return state;
    std::string line;
    for (const Json counts = state->value("job_counts", Json::object()); const auto& item : counts.items())
      line += item.value() == 0 ? ""
                                : fmt::format("{}{} {}", line.empty() ? "" : ", ", item.value().get<int>(), item.key());
    if (std::exchange(said, line) != line) print_aside(line + "\n");
    const int before = std::exchange(interrupts, client.interrupts_after(kServerPause));
    if (before > 0 || interrupts == 0) continue;
    print_aside("Cancelling. Interrupt again to leave without waiting.\n");
    if (const auto cancelled = client.call("POST", path + "/cancel", {}); !cancelled) return fail(cancelled.error());
  }
}

// Before it starts anything. A request that is then cut off is sent again under the same key, and an interrupt waits
// until there is something to cancel.
Result<void> get_ready(Client& client) {
  return client.call("GET", "/projects", {}).map([&](const service::WebReply& /*reply*/) { client.be_patient(); });
}

Result<ExitCode> see_through(const Arguments& it, Client& client, const Result<Json>& pipeline) {
  if (!pipeline) return fail(pipeline.error());
  const std::string path = fmt::format("/pipelines/{}", pipeline->value("id", 0L));
  print_aside(report::Style{}.paint(
                  report::Tone::plain,
                  fmt::format("Pipeline {}: {} {} at {}", pipeline->value("id", 0L), pipeline->value("project", ""),
                              pipeline->value("scope", ""), pipeline->value("commit", "").substr(0, 8))) +
              "\n");
  const auto last = await(client, path, "/summary");
  if (!last) return fail(last.error());
  if (!it.junit.empty()) {
    const auto xml = client.call("GET", path + "/report", {{"format", "junit"}});
    if (!xml) return fail(xml.error());
    platform::replace_file(std::filesystem::absolute(it.junit), xml->body, 0666);
  }
  return client.print_answer("GET", path, {}).map([&](ExitCode verdict) {
    return last->at("status") == "running" ? ExitCode::something_is_wrong : verdict;
  });
}

Result<ExitCode> run_there(const Arguments& it, Client& client) {
  const operations::Request& asked = it.request;
  Json parameters = night_of(it, selection_of(it));
  parameters.update({{"rehearse", asked.rehearse},
                     {"with_quarantined", asked.with_quarantined},
                     {"retries", given(asked.retries)},
                     {"hold_after", given(asked.hold_after)},
                     {"gpu_hours", given(asked.gpu_hours)}});
  if (const auto ready = get_ready(client); !ready) return fail(ready.error());
  return see_through(it, client, client.json("POST", "/pipelines", parameters));
}

Result<ExitCode> cancel_there(const Arguments& it, Client& client) {
  const auto asked = client.json("POST", pipeline_path(it) + "/cancel", {});
  if (!asked) return fail(asked.error());
  const std::string path = fmt::format("/pipelines/{}", asked->value("id", 0L));
  return await(client, path, "/summary").and_then([&](const Json& last) {
    return client.print_answer("GET", path, {}).map([&](ExitCode /*verdict*/) {
      return last.at("status") == "running" ? ExitCode::something_is_wrong : ExitCode::all_is_well;
    });
  });
}

Result<ExitCode> logs_there(const Arguments& it, Client& client) {
  LogPrinter printer(it);
  const auto add = [&](const Json& line) {
    const std::string text = line.at("text");
    printer.add({line.at("line"), parse_iso8601(line.at("time")).value_or(Time{}), line.at("node"),
                 line.at("rank").is_null() ? std::nullopt : std::optional(line.at("rank").get<int>()), line.at("note"),
                 text});
  };
  Json parameters = {{"attempt", given(it.attempt)}, {"rank", given(it.rank)}};
  // `last` must not come to mean another pipeline on the way.
  const auto pipeline = client.json("GET", pipeline_path(it) + "/summary", {});
  if (!pipeline) return fail(pipeline.error());
  const std::string path =
      fmt::format("/pipelines/{}/jobs/{}/log", pipeline->value("id", 0L), service::url_encoded(it.job));
  if (it.follow) {
    const auto done = client.listen(path + "/live", parameters, [&](const std::string& event, const std::string& data) {
      if (event == "line") add(Json::parse(data));
      printer.flush();
      return event != "end";
    });
    if (!done) return fail(done.error());
  }
  for (bool has_more = !it.follow; has_more; has_more = !parameters["cursor"].is_null()) {
    parameters["limit"] = 20 * kPage;
    const auto page = client.json("GET", path, parameters);
    if (!page) return fail(page.error());
    for (const Json& line : page->at("lines")) add(line);
    parameters.update({{"attempt", page->at("attempt")}, {"cursor", page->at("next_cursor")}});
  }
  printer.finish();
  return ExitCode::all_is_well;
}

Result<ExitCode> bisect_there(const Arguments& it, Client& client) {
  if (const auto ready = get_ready(client); !ready) return fail(ready.error());
  const operations::BisectRequest& asked = it.bisect;
  const auto unless_head = [](const std::string& revision) { return revision == "HEAD" ? Json() : Json(revision); };
  const auto started = client.json("POST", "/bisections",
                                   night_of(it, {{"scope", it.request.scope},
                                                 {"cluster", given(it.request.cluster)},
                                                 {"job", it.request.jobs},
                                                 {"good", given(asked.good)},
                                                 {"bad", unless_head(asked.bad)},
                                                 {"metric", given(asked.metric)},
                                                 {"threshold", given(asked.threshold)},
                                                 {"variable", given(asked.variable)},
                                                 {"values", asked.values},
                                                 {"at", unless_head(asked.at)},
                                                 {"parallel", given(it.parallel)},
                                                 {"repeat", given(asked.limits.repeats)},
                                                 {"gpu_hours", given(asked.limits.gpu_hours)},
                                                 {"todays_recipe", asked.todays_recipe},
                                                 {"fresh", asked.limits.fresh},
                                                 {"resume", given(it.bisection)}}));
  if (!started) return fail(started.error());
  const std::string path = fmt::format("/bisections/{}", started->value("id", 0L));
  print_aside(fmt::format("Bisection {}\n", started->value("id", 0L)));
  return await(client, path, "").and_then([&](const Json& last) {
    return client.print_answer("GET", path, {}).map([&](ExitCode /*verdict*/) {
      return last.at("culprit").is_null() ? ExitCode::something_is_wrong : ExitCode::all_is_well;
    });
  });
}

Result<ExitCode> diff_there(const Arguments& it, Client& client) {
  if (it.bisect.todays_recipe)
    return fail(
        {.message = "the service runs each revision's own recipe", .fix = "leave out --server or --todays-recipe"});
  Json parameters = {{"before", it.before},
                     {"after", it.after},
                     {"project", given(it.project)},
                     {"scope", it.request.scope},
                     {"jobs", it.request.jobs}};
  for (const char* side : {"before", "after"}) {
    if (!diff_runs(it)) break;
    if (const auto ready = get_ready(client); !ready) return fail(ready.error());
    Json asked = selection_of(it);
    asked.update(
        {{"project", given(it.project)}, {"ref", parameters[side]}, {"comparison", true}, {"with_quarantined", true}});
    const auto ended = client.json("POST", "/pipelines", asked).and_then([&](const Json& started) {
      return await(client, fmt::format("/pipelines/{}", started.value("id", 0L)), "/summary");
    });
    if (!ended) return fail(ended.error());
    if (ended->at("status") == "cancelled" || ended->at("status") == "running") return ExitCode::something_is_wrong;
    parameters[side] = ended->at("id");
  }
  return client.print_answer("GET", "/diff", parameters);
}

// The service has recorded the acceptance before it names the file, so it is too late to refuse. Edits are set aside.
void write_golden(const platform::Path& path, const std::string& text) {
  if (const auto copy = operations::write_golden(path, text))
    print_problem({*copy, 0, "this holds the old file, which was not committed"}, Severity::warning);
  print_problem({path, 0, "this was written, for you to commit"}, Severity::warning);
}

Result<ExitCode> accept_there(const Arguments& it, Client& client) {
  if (!it.accept.file.empty() || !it.accept.who.empty())
    return fail({.message = "--file and --by do not go with --server",
                 .fix = "the recipe names the file, and the token says who you are"});
  const auto done = client.json("POST", pipeline_path(it) + "/accept",
                                {{"jobs", it.request.jobs}, {"reason", it.accept.why}, {"force", it.accept.force}});
  if (!done) return fail(done.error());
  const platform::Path here = std::filesystem::current_path();
  for (const auto& file : done->at("files").items()) {
    const platform::Path path = std::filesystem::weakly_canonical(here / file.key());
    const platform::Path inside = path.lexically_relative(here);
    if (*inside.begin() == ".." || std::ranges::count(inside, ".git") > 0)
      return fail({file.key(), 0, "the service named a file outside this folder"});
    write_golden(inside, file.value().get<std::string>());
  }
  print(it.json ? to_text(*done, 2) + "\n"
                : fmt::format("Accepted {}.\n", report::counted(std::ssize(done->at("acceptances")), "job")));
  for (const Json& one : done->at("acceptances")) {
    if (one.at("golden").is_null()) print_aside(report::baseline_text(one.at("job")));
  }
  return ExitCode::all_is_well;
}

Result<ExitCode> token_there(const Arguments& it, Client& client) {
  return client.json("POST", "/tokens", {{"role", it.role}, {"name", given(it.name)}, {"days", given(it.days)}})
      .map([&](const Json& made) {
        print((it.json ? to_text(made, 2) : made.value("token", "")) + "\n");
        return ExitCode::all_is_well;
      });
}

// A command that is one call.
struct Plain {
  const char* method;
  std::string path;
  Json parameters;
};

std::map<Command, Plain> plain_calls(const Arguments& it) {
  const std::string night = pipeline_path(it, "night");
  const Quarantine& asked = it.quarantine;
  const int limit = std::min(it.limit, kPage);
  return {
      {show, {"GET", pipeline_path(it)}},
      {list, {"GET", "/pipelines", {{"limit", limit}, {"full", true}, {"project", given(it.project)}}}},
      {steps, {"GET", job_path(it) + "/steps"}},
      {samples, {"GET", job_path(it) + "/samples"}},
      {environment, {"GET", job_path(it) + "/environment"}},
      {history, {"GET", job_path(it) + "/history", {{"limit", it.limit}}}},
      {incidents, {"GET", pipeline_path(it, "newest") + "/incidents", {{"all", it.all}}}},
      {retriage, {"POST", pipeline_path(it) + "/retriage", {{"dry_run", it.dry_run}}}},
      {morning, {"GET", night + "/report", night_of(it, {{"owner", given(it.owner)}})}},
      {regressions, {"GET", night + "/regressions", night_of(it, {{"all", it.all}})}},
      {flaky, {"GET", night + "/flaky", night_of(it)}},
      {golden_log, {"GET", "/acceptances"}},
      {bisections, it.bisection ? Plain{"GET", fmt::format("/bisections/{}", *it.bisection)}
                                : Plain{"GET", "/bisections", {{"limit", kPage}}}},
      {list_quarantines, {"GET", "/quarantines", {{"all", it.all}, {"limit", kPage}}}},
      {lift_quarantine, {"DELETE", fmt::format("/quarantines/{}", asked.id)}},
      {add_quarantine,
       {"POST",
        job_path(it) + "/quarantine",
        {{"reason", asked.reason},
         {"link", asked.link},
         {"owner", given(asked.owner)},
         {"days", given(it.days)},
         {"until", given(it.until)},
         {"every", asked.every}}}},
      {list_tokens, {"GET", "/tokens"}},
      {revoke_token, {"DELETE", fmt::format("/tokens/{}", it.token_id)}},
      {audit, {"GET", "/audit", {{"limit", limit}}}},
      {queue, it.name == "status" ? Plain{"GET", "/queue"} : Plain{"PUT", "/queue", {{"paused", it.name == "pause"}}}},
  };
}

const std::map<Command, Remote> kLonger = {
    {run, run_there},
    {retry,
     [](const Arguments& it, Client& client) -> Result<ExitCode> {
       if (const auto ready = get_ready(client); !ready) return fail(ready.error());
       return see_through(it, client, client.json("POST", pipeline_path(it) + "/retry", {{"jobs", it.request.jobs}}));
     }},
    {resume,
     [](const Arguments& it, Client& client) {
       return see_through(it, client, client.json("GET", pipeline_path(it) + "/summary", {}));
     }},
    {cancel, cancel_there},
    {print_log, logs_there},
    {bisect, bisect_there},
    {diff, diff_there},
    {accept_golden, accept_there},
    {create_token, token_there},
    {plan,
     [](const Arguments& it, Client& client) {
       return project_path(it, client).and_then([&](const std::string& path) {
         return client.print_answer("GET", path + "/plan", selection_of(it));
       });
     }},
    {nodes,
     [](const Arguments& it, Client& client) {
       return project_path(it, client).and_then([&](const std::string& path) {
         return client.print_answer("GET", path + "/nodes", {{"cluster", given(it.request.cluster)}});
       });
     }},
};

}  // namespace

Result<ExitCode> remotely(Command command, const Arguments& arguments) {
  if (arguments.request.tree != "." || !arguments.request.project_file.empty() || !arguments.rules_file.empty() ||
      arguments.fix)
    return fail({.message = "a tree, --config, --rules and --fix are about this machine, and do not go with --server",
                 .fix = "name the project with --project, and its commit with --ref"});
  auto client = Client::open(arguments);
  if (!client) return fail(client.error());
  if (kLonger.contains(command)) return kLonger.at(command)(arguments, *client);
  const auto calls = plain_calls(arguments);
  const auto found = calls.find(command);
  if (found == calls.end())
    return fail(
        {.message = "this command works on the files of the machine that it runs on", .fix = "leave out --server"});
  return client->print_answer(found->second.method, found->second.path, found->second.parameters);
}

Result<ExitCode> retry(const Arguments& /*arguments*/) {
  return fail({.message = "only a service retries a pipeline",
               .fix = "give --server, or run its jobs with `meshci run --job`"});
}

}  // namespace meshci::cli
