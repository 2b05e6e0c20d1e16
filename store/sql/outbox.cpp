#include "store/sql/outbox.h"

namespace meshci::store {
namespace {

const std::string kSelect =
    "SELECT id, kind, key, lane, project, payload, created_at, due_at, failures, error, closed FROM outbox ";

std::vector<Task> read_tasks(Statement row) {
  std::vector<Task> tasks;
  while (row.step()) {
    Task& one = tasks.emplace_back();
    row.read(one.id, one.kind, one.key, one.lane, one.project, one.payload, one.created_at, one.due_at, one.failures,
             one.error, one.is_closed);
  }
  return tasks;
}

}  // namespace

bool Outbox::add(const Task& task, Time now) const {
  database_.run(
      "INSERT INTO outbox (kind, key, lane, project, payload, created_at, due_at, closed) "
      "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6, ?1 = 'mark') ON CONFLICT (key) DO NOTHING",
      task.kind, task.key, task.lane, task.project, task.payload, now);
  return database_.integer("SELECT changes()") > 0;
}

bool Outbox::renew(const Task& task, Time now) const {
  Transaction transaction(database_);
  database_.run("DELETE FROM outbox WHERE key = ? AND closed", task.key);
  const bool is_added = add(task, now);
  transaction.commit();
  return is_added;
}

std::optional<Task> Outbox::find(const std::string& key) const {
  const std::vector<Task> found = read_tasks(database_.query(kSelect + "WHERE key = ?", key));
  return found.empty() ? std::nullopt : std::optional(found.front());
}

bool Outbox::has(const std::string& key) const {
  return database_.query("SELECT 1 FROM outbox WHERE key = ?", key).step();
}

std::vector<Task> Outbox::marks(const std::string& prefix) const {
  return read_tasks(
      database_.query(kSelect + "WHERE key >= ?1 AND key < ?1 || char(1114111) AND kind = 'mark'", prefix));
}

void Outbox::unmark(const std::string& key) const {
  database_.run("DELETE FROM outbox WHERE key = ? AND kind = 'mark'", key);
}

std::vector<Task> Outbox::heads() const {
  return read_tasks(
      database_.query(kSelect + "WHERE id IN (SELECT min(id) FROM outbox WHERE NOT closed GROUP BY lane)"));
}

void Outbox::postpone(std::int64_t id, Time due_at, const std::string& error) const {
  database_.run("UPDATE outbox SET due_at = ?, error = ?, failures = failures + 1 WHERE id = ?", due_at, error, id);
}

void Outbox::close(std::int64_t id, const std::string& error) const {
  database_.run("UPDATE outbox SET closed = 1, payload = '', error = ? WHERE id = ?", error, id);
}

std::vector<Task> Outbox::troubles(std::int64_t before, int limit) const {
  return read_tasks(database_.query(kSelect + "WHERE id < ? AND (NOT closed OR error != '') ORDER BY id DESC LIMIT ?",
                                    before, limit));
}

std::int64_t Outbox::open_count() const { return database_.integer("SELECT count(*) FROM outbox WHERE NOT closed"); }

void Outbox::forget_before(Time time) const {
  database_.run("DELETE FROM outbox WHERE closed AND kind != 'mark' AND created_at < ?", time);
}

}  // namespace meshci::store
