// The routes that plan or start work.

#include <algorithm>

#include <fmt/core.h>

#include "common/platform/clock.h"
#include "common/platform/lock.h"
#include "server/api/route.h"
#include "server/operations/bisect.h"
#include "server/operations/start.h"
#include "server/report/history_documents.h"
#include "server/report/pipeline_documents.h"
#include "server/report/plan_text.h"
#include "server/report/service_documents.h"
#include "server/service/bisections.h"
#include "server/service/digest.h"
#include "server/service/forge/hook.h"
#include "server/service/outbox_worker.h"
#include "server/service/pulls/polls.h"
#include "server/service/start.h"
#include "store/history/lookup.h"

namespace meshci::api {
namespace {

constexpr std::size_t kLongestKey = 255;

operations::Request request_in(const Call& call, const service::ServedProject& project, Purpose purpose) {
  operations::Request request = project.request_for(call.text("scope").value_or("nightly"), purpose);
  request.cluster = call.text("cluster").value_or("");
  request.branch = call.text("branch");
  request.jobs = call.texts("jobs");
  request.changed_since = call.text("changed_since");
  request.strict = call.flag("strict");
  request.rehearse = call.flag("rehearse");
  request.with_quarantined = call.flag("with_quarantined");
  request.gpu_hours = call.number("gpu_hours");
  request.retries = call.count("retries");
  request.hold_after = call.count("hold_after");
  return request;
}

// A key that is used again gives the first pipeline, even if the project or its commit has since gone.
Reply<report::PipelineSummary> start_once(Call& call, Trigger trigger,
                                          const std::function<Result<service::Started>(const Trigger&)>& start) {
  trigger.by = call.actor;
  trigger.fingerprint = service::sha256(call.request.target + call.to_json());
  const std::string key = call.request.header("idempotency-key");
  if (key.size() > kLongestKey) return problem(400, fmt::format("the Idempotency-Key is over {} bytes", kLongestKey));
  if (!key.empty()) trigger.key = "api " + key;
  const bool is_known = trigger.key && call.store.service.started_under(*trigger.key);
  if (!is_known && call.hub.is_disk_full) throw service::DiskFull();
  auto started = is_known ? service::Started{} : start(trigger);
  if (!started) return fail(started.error());
  if (!started->is_new) {
    const auto [id, fingerprint] = call.store.service.started_under(*trigger.key).value();
    if (fingerprint != trigger.fingerprint)
      return fail({.message = fmt::format("this Idempotency-Key started pipeline {}, by another request", id),
                   .fix = "use a new key"});
    started->id = id;
  }
  Reply reply(report::pipeline_summary(call.store, started->id), started->is_new ? 201 : 200);
  reply.response.headers.emplace_back("Location", fmt::format("{}/api/v1/pipelines/{}", call.prefix(), started->id));
  return reply;
}

Reply<report::PipelineSummary> start_pipeline(Call& call) {
  return start_once(call, {}, [&](const Trigger& trigger) -> Result<service::Started> {
    const auto project = find_project(call, call.text("project"));
    if (!project) return fail(project.error());
    service::refresh(**project);
    const auto commit = service::commit_of(**project, call.text("ref").value_or(""));
    if (!commit) return fail(commit.error());
    const Purpose purpose = call.flag("comparison") ? Purpose::comparison : Purpose::regular;
    operations::Request request = request_in(call, **project, purpose);
    return service::start(call.hub, call.store, request, *commit, purpose, trigger);
  });
}

Result<service::Started> start_again(Call& call, const Pipeline& old, const Trigger& trigger) {
  const auto project = find_project(call, old.project);
  if (!project) return fail(project.error());
  operations::Request asked = (*project)->request_for(old.scope, old.source.purpose);
  asked.jobs = call.texts("jobs");
  const auto request = operations::retry(std::move(asked), old, call.store);
  if (!request) return fail(request.error());
  auto started = service::start(call.hub, call.store, *request, {request->commit}, request->purpose, trigger);
  if (started && trigger.pull_request)
    service::queue_follow_up(call.store, call.store.pipelines.header(started->id).value());
  return started;
}

Reply<report::PipelineSummary> retry(Call& call) {
  Trigger trigger = call.pipeline.source.trigger.value_or(Trigger{});
  trigger.kind = TriggerKind::api;
  trigger.retry_of = call.pipeline.id;
  return start_once(call, trigger,
                    [&](const Trigger& keyed) { return start_again(call, call.whole_pipeline(), keyed); });
}

Reply<Plan> plan(Call& call) {
  service::refresh(*call.project);
  const auto commit = service::commit_of(*call.project, call.text("ref").value_or(""));
  if (!commit) return fail(commit.error());
  operations::Request request = request_in(call, *call.project, Purpose::regular);
  request.commit = commit->hash;
  const auto planned = operations::plan(request, &call.store);
  if (!planned) return fail(planned.error());
  const Plan& made = planned->plan;
  return call.answer(
      made, [&] { return report::plan_text(made, call.style()); },
      std::ranges::none_of(made.jobs, [](const PlannedJob& job) { return job.status() == PlanStatus::blocked; }));
}

Result<Bisection> bisection_asked(const Call& call) {
  operations::BisectRequest asked{.resume = call.integer("resume"),
                                  .good = call.text("good").value_or(""),
                                  .metric = call.text("metric"),
                                  .threshold = call.number("threshold"),
                                  .variable = call.text("variable").value_or(""),
                                  .values = call.texts("values"),
                                  .todays_recipe = call.flag("todays_recipe"),
                                  .parallel = call.count("parallel"),
                                  .gpu_hours = call.number("gpu_hours"),
                                  .repeats = call.count("repeat"),
                                  .fresh = call.flag("fresh")};
  if (asked.resume) {
    const auto one = operations::bisect({}, asked, call.store, platform::now());
    if (!one || !one->can_go_on())
      return fail({.message = fmt::format("there is no unfinished bisection {}", *asked.resume)});
    return find_project(call, one->goal.project).map([&](const auto* /*project*/) { return *one; });
  }
  const auto project = find_project(call, call.text("project"));
  if (!project) return fail(project.error());
  service::refresh(**project);
  const auto head = service::commit_of(**project, call.text("branch").value_or(""));
  if (!head) return fail(head.error());
  operations::Request request = request_in(call, **project, Purpose::bisection);
  request.jobs = call.texts("job");
  request.branch = head->branch;
  asked.bad = call.text("bad").value_or(head->hash.value_or("HEAD"));
  asked.at = call.text("at").value_or(head->hash.value_or("HEAD"));
  return operations::bisect(request, asked, call.store, platform::now());
}

Reply<report::BisectionDocument> bisect(Call& call) {
  if (call.hub.is_disk_full) throw service::DiskFull();
  const auto bisection = bisection_asked(call);
  if (!bisection) return fail(bisection.error());
  const auto stored = history::find_bisection(call.store, bisection->id);
  if (stored && stored->status == BisectionStatus::running) {
    if (stored->is_served) return report::BisectionDocument{*stored};
    if (const auto lock = call.hub.state().bisection_lock(stored->id); exists(lock) && platform::is_locked(lock)) {
      return problem(409, fmt::format("bisection {} is being run by another meshci", stored->id),
                     "wait for that one, or stop it and ask again");
    }
  }
  const Bisection served = service::serve_bisection(call.hub, call.store, *bisection);
  return {{served}, 201};
}

// It only stores the event. Both providers give a hook ten seconds.
Reply<report::HookReceipt> take_hook(Call& call) {
  const Request& request = call.request;
  const auto& forge = call.project->forge;
  if (!forge || !service::is_authentic(*forge, request.header, request.body))
    return problem(401, "this delivery's signature or token is wrong",
                   "give the hook the secret that is in webhook_secret_file");
  const auto body = service::FlatJson::parse(request.body);
  if (!body)
    return problem(400, "the body is not JSON, or is nested too deep",
                   "set the hook's content type to application/json");
  const auto event = service::pull_event_in(*forge, request.header, *body);
  if (!event) return report::HookReceipt{report::HookOutcome::ignored};
  if (!service::queue_delivery(call.store, call.project->name, *event, service::delivery_of(*forge, request.header),
                               request.body))
    return report::HookReceipt{report::HookOutcome::repeated};
  return {{report::HookOutcome::queued}, 202};
}

std::vector<Parameter> planning(std::vector<Parameter> more) {
  more.insert(more.begin(),
              {{"scope", Type::text, "`nightly` by default"},
               {"ref", Type::text, "A branch, tag or commit; by default the project's branch"},
               {"jobs", Type::texts, "Names or patterns"},
               {"cluster", Type::text, "Use only this one"},
               {"changed_since", Type::text, "Only the jobs that the changes since this revision can affect"},
               {"strict", Type::flag, "Block each job whose node count would be inferred"}});
  return more;
}

}  // namespace

std::vector<Route> start_routes() {
  const Parameter project{"project", Type::text, "Needed if several are served"};
  const Parameter branch{"branch", Type::text, "Whose history it belongs to"};
  const Parameter budget{"gpu_hours", Type::number, "Its budget", false, {}, 1e-9};
  return {
      Route("POST", "/api/v1/pipelines", Role::operates,
            "Start a pipeline. A repeated Idempotency-Key gives 200 and the first one", start_pipeline,
            planning({project,
                      branch,
                      budget,
                      {"rehearse", Type::flag, "A small probe in place of each command"},
                      {"with_quarantined", Type::flag, "Also the jobs that are turned off"},
                      {"comparison", Type::flag, "Keep it out of the history"},
                      integer_in("retries", "Of each job", 0, kMostRetries),
                      integer_in("hold_after", "Recipes that die alike before larger jobs are held", 0, 100'000)}),
            {.is_slow = true, .status = 201}),
      Route("POST", "/api/v1/pipelines/{id}/retry", Role::operates,
            "Run the jobs that did not pass again, in a new pipeline", retry, {{"jobs", Type::texts, "These instead"}},
            {.is_slow = true, .status = 201}),
      Route("GET", "/api/v1/projects/{project}/plan", Role::operates, "Size and check a scope's jobs", plan,
            printable(planning({budget})), {.is_slow = true}),
      Route("POST", "/api/v1/bisections", Role::operates, "Start a bisection, or carry one on", bisect,
            {project,
             branch,
             budget,
             {"scope", Type::text, "`nightly` by default"},
             {"cluster", Type::text, "Use only this one"},
             {"job", Type::text, "The job to follow"},
             {"good", Type::text, "By default its last good run"},
             {"bad", Type::text, "By default the branch's head"},
             {"metric", Type::text, "Follow this number, and not a failure"},
             {"threshold", Type::number, "Between its good and bad values", false, {}, -1e15},
             {"variable", Type::text, "The job's variable that takes each value"},
             {"values", Type::texts, "In place of commits, from the good to the bad"},
             {"at", Type::text, "The commit at which to try them"},
             integer_in("parallel", "Runs at once", 1, kMostParallel),
             integer_in("repeat", "Runs that it takes to be sure of one", 1, 100),
             {"todays_recipe", Type::flag, "Run the newer end's recipe at every commit"},
             {"fresh", Type::flag, "Use no stored result"},
             {"resume", Type::integer, "The bisection to carry on"}},
            {.is_slow = true, .status = 201}),
      Route("POST", "/hooks/{project}", std::nullopt, "GitHub's or GitLab's webhook, checked by its secret", take_hook,
            {}, {.status = 202}),
  };
}

}  // namespace meshci::api
