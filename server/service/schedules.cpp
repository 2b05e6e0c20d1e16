#include "service/schedules.h"

#include <algorithm>

#include <fmt/core.h>

#include "service/log.h"
#include "service/setback.h"
#include "service/start.h"
#include "service/tasks.h"
#include "store/duties.h"
#include "store/outbox.h"

namespace meshci::service {
namespace {

constexpr int kFailuresBeforeTelling = 10;  // About a quarter of an hour.

Result<void> start_night(const Desk& desk, const Schedule& schedule) {
  refresh(desk.project);
  const auto commit = commit_of(desk.project, schedule.branch);
  if (!commit) return fail(commit.error());
  if (schedule.skips_unchanged && commit->hash &&
      store::Duties(desk.store).has_just_run({commit->branch, desk.project.name, schedule.scope}, *commit->hash)) {
    log(Level::info, "schedule_skipped", {{"schedule", desk.task.key}, {"commit", *commit->hash}});
    return {};
  }
  return start(desk.hub, desk.store, desk.project.request_for(schedule.scope, Purpose::regular), *commit,
               Purpose::regular, {.kind = TriggerKind::schedule, .by = schedule.expression, .key = desk.task.key})
      .map([](Started /*started*/) {});
}

}  // namespace

void Timetable::load(std::shared_ptr<const Config> config, const store::Store& store, Time now) {
  const store::Duties duties(store);
  std::set<std::string> keys;
  std::vector<Entry> entries;
  for (const auto& [name, project] : config->projects) {
    for (const Schedule& schedule : project.schedules) {
      const std::string key = project.key_of(schedule);
      keys.insert(key);
      entries.push_back({&project, &schedule, schedule.cron.next_after(duties.schedule_since(key).value_or(now))});
    }
  }
  duties.keep_schedules(keys, now);
  entries_ = std::move(entries);
  config_ = std::move(config);
}

// The task's key holds the time, so a crash between the two writes fires nothing twice.
void Timetable::queue_due(const store::Store& store, Time now) {
  for (auto& [project, schedule, next] : entries_) {
    if (now < next) continue;
    const std::string key = project->key_of(*schedule);
    const Time due = schedule->cron.latest_until(now);
    store::Outbox(store).add(
        {TaskKind::schedule, fmt::format("schedule {} at {}", key, to_iso8601(due)), "schedule " + key, project->name,
         Record{{"key", key}, {"due", to_iso8601(due)}}.to_json()},
        now);
    store::Duties(store).advance_schedule(key, due);
    next = schedule->cron.next_after(due);
  }
}

void fire_schedule(const Desk& desk) {
  const std::string key = desk.payload["key"];
  const auto schedule =
      std::ranges::find(desk.project.schedules, key, [&](const Schedule& one) { return desk.project.key_of(one); });
  if (schedule == desk.project.schedules.end()) return;
  // A night that never began would otherwise be one that nobody hears of.
  const auto tell = [&](const std::string& why) {
    tell_team(desk, "schedule_failed", fmt::format("{} {} could not start", desk.project.name, schedule->scope), why);
  };
  // While it waited for a repository or for room, a later one may have come due.
  const bool is_overtaken = store::Duties(desk.store).schedule_since(key) > parse_iso8601(desk.payload["due"]);
  const store::Outbox outbox(desk.store);
  const std::string today = fmt::format("outage of {} on {}", key, desk.payload["due"].substr(0, 10));
  if (desk.task.failures >= (is_overtaken ? 1 : kFailuresBeforeTelling) && !outbox.has(today)) {
    tell(desk.task.error + ". It is still being tried.");
    outbox.add({.key = today}, desk.task.created_at);
  }
  if (const auto started = is_overtaken ? Result<void>() : start_night(desk, *schedule); !started) {
    tell(started.error().message);
    throw Setback(started.error().message);
  }
}

}  // namespace meshci::service
