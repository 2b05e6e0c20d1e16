#pragma once

#include <memory>

#include "store/sql/acceptances.h"
#include "store/sql/attempts.h"
#include "store/sql/bisections.h"
#include "store/sql/code_records.h"
#include "store/sql/diagnoses.h"
#include "store/sql/hosts.h"
#include "store/sql/issues.h"
#include "store/sql/jobs.h"
#include "store/sql/listings.h"
#include "store/sql/observations.h"
#include "store/sql/outbox.h"
#include "store/sql/overview.h"
#include "store/sql/pipelines.h"
#include "store/sql/quarantines.h"
#include "store/sql/retention.h"
#include "store/sql/runs.h"
#include "store/sql/service_state.h"
#include "store/sql/timeline.h"
#include "store/sql/tokens.h"

namespace meshci::store {

// One connection to a state directory's SQLite database. Each member has the queries of one subject.
class Store {
  // The members refer to this, so it stays where it is when the Store moves.
  struct Connection {
    StateDir state;
    Database database;
  };
  std::unique_ptr<const Connection> connection_;

  explicit Store(std::unique_ptr<const Connection> connection) : connection_(std::move(connection)) {}
  Tables tables() const { return {state(), database()}; }

 public:
  static Result<Store> open(const platform::Path& path, Access access);

  const StateDir& state() const { return connection_->state; }
  const Database& database() const { return connection_->database; }

  // Only the holder of the driver's lock calls this: older SQLite can corrupt a database that two checkpoint at once.
  void take_over_checkpoints();

  // Rises with each row that this connection writes.
  std::int64_t own_changes() const { return database().integer("SELECT total_changes()"); }

  Pipelines pipelines{tables()};
  Jobs jobs{tables()};
  Attempts attempts{tables()};
  Observations observations{tables()};
  CodeRecords code_records{tables()};
  Timeline timeline{tables()};
  Runs runs{tables()};
  Diagnoses diagnoses{tables()};
  Acceptances acceptances{tables()};
  Quarantines quarantines{tables()};
  Bisections bisections{tables()};
  Issues issues{tables()};
  Hosts hosts{tables()};
  Listings listings{tables()};
  Overview overview{tables()};
  Retention retention{tables()};
  ServiceState service{tables()};
  Outbox outbox{tables()};
  Tokens tokens{tables()};
};

}  // namespace meshci::store
