#include "common/core/json.h"
#include "store/sql/store.h"

namespace meshci::store {

std::int64_t Store::add_bisection(const Bisection& bisection) {
  return database_.insert("INSERT INTO bisections (project, record) VALUES (?, ?)", bisection.goal.project,
                          encode(bisection));
}

void Store::update_bisection(const Bisection& bisection) {
  database_.run("UPDATE bisections SET record = ? WHERE id = ?", encode(bisection), bisection.id);
}

std::vector<Bisection> Store::bisections() const {
  Statement row = database_.query("SELECT id, record FROM bisections ORDER BY id");
  std::vector<Bisection> all;
  std::int64_t id = 0;
  for (std::string record; row.step();) {
    row.read(id, record);
    all.emplace_back(decode<Bisection>(record)).id = id;
  }
  return all;
}

std::vector<Pipeline> Store::pipelines_of(const Bisection& bisection) const {
  return read_pipelines("WHERE bisection_id = ? ORDER BY id", bisection.id);
}

}  // namespace meshci::store
