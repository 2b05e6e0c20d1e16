#pragma once

#include <optional>
#include <vector>

#include "common/core/task.h"
#include "store/sql/tables.h"

namespace meshci::store {

class Outbox : public Tables {
 public:
  // Returns false if its key is known.
  bool add(const Task& task, Time now) const;
  // As `add`, but it takes the place of a mark or a closed task that has its key.
  bool renew(const Task& task, Time now) const;
  bool has(const std::string& key) const;
  std::optional<Task> find(const std::string& key) const;

  std::vector<Task> marks(const std::string& prefix) const;
  void unmark(const std::string& key) const;

  std::vector<Task> heads() const;  // The oldest open task of each lane.
  void postpone(std::int64_t id, Time due_at, const std::string& error) const;
  void close(std::int64_t id, const std::string& error) const;

  // Returns the tasks that are open or were given up, newest first.
  std::vector<Task> troubles(std::int64_t before, int limit) const;
  std::int64_t open_count() const;

  // Deletes old tasks that are closed. Marks stay.
  void forget_before(Time time) const;
};

}  // namespace meshci::store
