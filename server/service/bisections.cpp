#include "server/service/bisections.h"

#include "common/platform/clock.h"
#include "server/operations/bisect.h"
#include "server/service/log.h"

namespace meshci::service {
namespace {

// A mark with this key stays in the outbox until the cancelled bisection has stopped.
const std::string kCancel = "cancel bisection ";
constexpr std::chrono::seconds kRest{10};

}  // namespace

void cancel_bisection(Hub& hub, const store::Store& store, std::int64_t id) {
  store.outbox.add({.key = kCancel + std::to_string(id)}, platform::now());
  hub.has_new_bisection = true;
}

Bisection serve_bisection(Hub& hub, store::Store& store, Bisection bisection) {
  bisection.is_served = true;
  bisection.status = BisectionStatus::running;
  if (bisection.id == 0) bisection.id = store.bisections.add(bisection);
  store.outbox.unmark(kCancel + std::to_string(bisection.id));
  store.bisections.update(bisection);
  hub.has_new_bisection = true;
  return bisection;
}

void add_due_bisections(Hub& hub, store::Store& store, const Pipeline& pipeline) {
  for (Bisection& due : operations::bisections_due_after(store, pipeline, platform::now())) {
    due.after_pipeline = pipeline.id;
    if (due.id == 0) serve_bisection(hub, store, due);
  }
}

// One pipeline's bisections run one after the other, each with what is left of their shared budget.
void Bisections::open_due(const std::set<std::int64_t>& cancelled) {
  const auto config = hub_.config();
  std::map<std::int64_t, double> spent;
  std::set<std::int64_t> taken;
  for (Bisection& one : store_.bisections.all()) {
    const std::int64_t origin = one.after_pipeline.value_or(-one.id);
    const double spent_before = std::exchange(spent[origin], spent[origin] + one.gpu_hours);
    const ServedProject* project = config->project(one.goal.project);
    if (!one.is_served || one.status != BisectionStatus::running || project == nullptr) continue;
    if ((!taken.insert(origin).second && !cancelled.contains(one.id)) || open_.contains(one.id)) continue;
    if (resting_until_.contains(one.id)) continue;
    if (one.after_pipeline) {
      const auto policy = store_.pipelines.header(origin).value().policy.bisect;
      one.limits.gpu_hours = std::max(0.0, policy.value().gpu_hours - spent_before);
    }
    apart(one.id, [&] { open(one, *project); });
  }
}

void Bisections::open(Bisection& bisection, const ServedProject& project) {
  auto bisector =
      operations::Bisector::open(store_, bisection, project.request_for(bisection.goal.scope, Purpose::bisection));
  if (bisector) {
    open_.emplace(bisection.id, std::move(*bisector));
    return;
  }
  log(Level::error, "bisection_failed", {{"bisection", bisection.id}, {"error", bisector.error().message}});
  bisection.status = BisectionStatus::cancelled;
  store_.bisections.update(bisection);
  hub_.has_new_bisection = true;
}

// A bisection that throws holds up no other. After a pause it is opened again from the store.
void Bisections::apart(std::int64_t id, const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    log(Level::error, "bisection_failed", {{"bisection", id}, {"error", error.what()}});
    resting_until_[id] = platform::now() + kRest;
  }
}

void Bisections::turn() try {
  if (std::erase_if(resting_until_, [](const auto& entry) { return platform::now() > entry.second; }) > 0)
    hub_.has_new_bisection = true;
  std::set<std::int64_t> cancelled;
  if (hub_.has_new_bisection.exchange(false)) {
    for (const Task& mark : store_.outbox.marks(kCancel)) cancelled.insert(std::stoll(mark.key.substr(kCancel.size())));
    open_due(cancelled);
  }
  for (auto& entry : open_) {
    apart(entry.first, [&] {
      if (cancelled.contains(entry.first)) {
        entry.second.cancel(platform::now());
      } else if (!hub_.is_disk_full) {
        entry.second.advance(platform::now());
      }
    });
  }
  std::erase_if(open_, [&](const auto& entry) { return resting_until_.contains(entry.first); });
  if (std::erase_if(open_, [](const auto& entry) { return entry.second.is_over(); }) > 0) hub_.has_new_bisection = true;
  for (const std::int64_t id : cancelled) {
    if (!resting_until_.contains(id)) store_.outbox.unmark(kCancel + std::to_string(id));
  }
} catch (const std::exception&) {
  hub_.has_new_bisection = true;
  throw;
}

}  // namespace meshci::service
