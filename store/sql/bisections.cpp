#include "store/sql/bisections.h"

#include "common/core/json.h"

namespace meshci::store {

std::int64_t Bisections::add(const Bisection& bisection) {
  return database_.insert("INSERT INTO bisections (project, record) VALUES (?, ?)", bisection.goal.project,
                          encode(bisection));
}

void Bisections::update(const Bisection& bisection) {
  database_.run("UPDATE bisections SET record = ? WHERE id = ?", encode(bisection), bisection.id);
}

std::vector<Bisection> Bisections::all() const {
  Statement row = database_.query("SELECT id, record FROM bisections ORDER BY id");
  std::vector<Bisection> all;
  std::int64_t id = 0;
  for (std::string record; row.step();) {
    row.read(id, record);
    all.emplace_back(decode<Bisection>(record)).id = id;
  }
  return all;
}

std::map<std::int64_t, std::string> Bisections::to_follow_up() const {
  Statement row = database_.query(
      "SELECT id, project FROM bisections INDEXED BY bisections_to_follow_up "
      "WHERE NOT followed_up AND json_extract(record, '$.status') = 'found'");
  std::map<std::int64_t, std::string> projects;
  std::int64_t id = 0;
  for (std::string project; row.step(); projects[id] = project) row.read(id, project);
  return projects;
}

void Bisections::mark_followed_up(std::int64_t id) const {
  database_.run("UPDATE bisections SET followed_up = 1 WHERE id = ?", id);
}

}  // namespace meshci::store
