#include <algorithm>

#include <fmt/core.h>

#include "server/service/log.h"
#include "server/service/loop.h"
#include "server/service/start.h"
#include "server/service/task_error.h"
#include "server/service/tasks.h"

namespace meshci::service {
namespace {

constexpr int kFailuresBeforeTelling = 10;  // About a quarter of an hour.

Result<void> start_night(const TaskContext& context, const Schedule& schedule) {
  refresh(context.project);
  const auto commit = commit_of(context.project, schedule.branch);
  if (!commit) return fail(commit.error());
  if (schedule.skips_unchanged && commit->hash &&
      context.store.service.has_just_run({commit->branch, context.project.name, schedule.scope}, *commit->hash)) {
    log(Level::info, "schedule_skipped", {{"schedule", context.task.key}, {"commit", *commit->hash}});
    return {};
  }
  return start(context.hub, context.store, context.project.request_for(schedule.scope, Purpose::regular), *commit,
               Purpose::regular, {.kind = TriggerKind::schedule, .by = schedule.expression, .key = context.task.key})
      .map([](Started /*started*/) {});
}

}  // namespace

void Timetable::load(std::shared_ptr<const Config> config, const store::Store& store, Time now) {
  std::set<std::string> keys;
  std::vector<Entry> entries;
  for (const auto& [name, project] : config->projects) {
    for (const Schedule& schedule : project.schedules) {
      const std::string key = project.key_of(schedule);
      keys.insert(key);
      entries.push_back(
          {&project, &schedule, schedule.cron.next_after(store.service.schedule_since(key).value_or(now))});
    }
  }
  store.service.keep_schedules(keys, now);
  entries_ = std::move(entries);
  config_ = std::move(config);
}

// The task's key holds the time, so a crash between the two writes fires nothing twice.
void Timetable::queue_due(const store::Store& store, Time now) {
  for (auto& [project, schedule, next] : entries_) {
    if (now < next) continue;
    const std::string key = project->key_of(*schedule);
    const Time due = schedule->cron.latest_until(now);
    const std::string lane = "schedule " + key;
    store.outbox.add(task_with(DueSchedule{key, due}, lane + " at " + to_iso8601(due), lane, project->name), now);
    store.service.advance_schedule(key, due);
    next = schedule->cron.next_after(due);
  }
}

void fire_schedule(const TaskContext& context, const DueSchedule& due) {
  const std::string& key = due.key;
  const auto schedule = std::ranges::find(context.project.schedules, key,
                                          [&](const Schedule& one) { return context.project.key_of(one); });
  if (schedule == context.project.schedules.end()) return;
  // A night that never began would otherwise be one that nobody hears of.
  const auto tell = [&](const std::string& why) {
    tell_team(context, "schedule_failed", fmt::format("{} {} could not start", context.project.name, schedule->scope),
              why);
  };
  // While it waited for a repository or for room, a later one may have come due.
  const bool is_overtaken = context.store.service.schedule_since(key) > due.due;
  const std::string today = fmt::format("outage of {} on {}", key, to_iso8601(due.due).substr(0, 10));
  if (context.task.failures >= (is_overtaken ? 1 : kFailuresBeforeTelling) && !context.store.outbox.has(today)) {
    tell(context.task.error + ". It is still being tried.");
    context.store.outbox.add({.key = today}, context.task.created_at);
  }
  if (const auto started = is_overtaken ? Result<void>() : start_night(context, *schedule); !started) {
    tell(started.error().message);
    throw TaskError(started.error().message);
  }
}

}  // namespace meshci::service
