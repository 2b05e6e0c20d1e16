#include "store/sql/ageing.h"

namespace meshci::store {

void age(Store& store, std::chrono::microseconds time) {
  const Database& database = store.database();
  Transaction transaction(database);
  for (const char* statement : {
           "UPDATE pipelines SET created_at = created_at - ?1, ended_at = ended_at - ?1",
           "UPDATE attempts SET created_at = created_at - ?1, started_at = started_at - ?1, ended_at = ended_at - ?1",
           "UPDATE events SET time = time - ?1",
           "UPDATE samples SET time = time - ?1",
           "UPDATE exclusions SET until = until - ?1",
           "UPDATE acceptances SET time = time - ?1",
           "UPDATE quarantines SET created_at = created_at - ?1, expires_at = expires_at - ?1",
           "UPDATE quarantines SET lifted_at = lifted_at - ?1",
       }) {
    database.run(statement, time.count());
  }
  database.execute("DELETE FROM ledgers");  // They hold times too, and are only a cache.
  for (Bisection& bisection : store.bisections.all()) {
    bisection.created_at -= time;
    store.bisections.update(bisection);
  }
  transaction.commit();
}

}  // namespace meshci::store
