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

}  // namespace meshci::store
