#pragma once

// What the service remembers of each pull request that it takes to be open. It is kept as marks in the outbox.

#include <set>

#include "server/service/tasks.h"

namespace meshci::service {

// What the latest status of the head says. Those that wait are worth deciding again.
enum class Answer { none, awaits_approval, awaits_readiness, awaits_fetch, given };
constexpr auto names_of(Answer) {
  return name_list("none", "awaits_approval", "awaits_readiness", "awaits_fetch", "given");
}

struct WatchedPull {
  static constexpr TaskKind kKind = TaskKind::mark;
  CommitStatus status;  // It has the number, the head and the base even before there is an answer.
  Answer answer = Answer::none;
  User pusher;  // Of the head, if a webhook has said.
  std::int64_t provider_pipeline = 0;

  bool is_about(const std::string& commit, const std::string& base) const {
    return status.commit == commit && status.base == base;
  }

  void fields(auto&& field) {
    StatusToPost::fields_of(status, field);
    field("answer", answer);
    field("pusher", pusher.name);
    field("pusher_id", pusher.id);
    field("provider_pipeline", provider_pipeline);
  }
};

std::optional<WatchedPull> watched_pull(const TaskContext& context, std::int64_t number);
std::set<std::int64_t> watched_numbers(const TaskContext& context);
void watch(const TaskContext& context, const WatchedPull& pull);
void unwatch(const TaskContext& context, std::int64_t number);

}  // namespace meshci::service
