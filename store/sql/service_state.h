#pragma once

#include <set>
#include <vector>

#include "store/sql/timeline.h"

namespace meshci::store {

// What the service must remember across a restart, besides its outbox.
class ServiceState : public Tables {
 public:
  // This number changes whenever any connection writes.
  std::int64_t version() const;

  bool is_paused() const { return database_.integer("SELECT paused FROM service") != 0; }
  void set_paused(bool is_paused) const { database_.run("UPDATE service SET paused = ?", static_cast<int>(is_paused)); }

  // A pipeline's id and its trigger's fingerprint.
  std::optional<std::pair<std::int64_t, std::string>> started_under(const std::string& key) const;
  std::vector<std::int64_t> own_running() const;
  std::vector<std::int64_t> to_follow_up() const;  // The service's own pipelines that have ended.
  void mark_followed_up(std::int64_t pipeline_id) const;
  // Whether the line's latest run of a whole scope is of this commit, and was not cancelled.
  bool has_just_run(const Line& line, const std::string& commit) const;

  // A schedule that is new begins now. Schedules that are not named are forgotten.
  void keep_schedules(const std::set<std::string>& keys, Time now) const;
  std::optional<Time> schedule_since(const std::string& key) const;
  void advance_schedule(const std::string& key, Time since) const;

  void forget_feed_before(Time time) const;
};

}  // namespace meshci::store
