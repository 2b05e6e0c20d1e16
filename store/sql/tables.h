#pragma once

#include "store/sql/state_dir.h"

namespace meshci::store {

// The base of each member of Store: the queries of one group of tables. Each public method is one transaction.
class Tables {
 public:
  Tables(const StateDir& state, const Database& database) : state_(state), database_(database) {}

 protected:
  // Stores a long text once, however many rows refer to it, and returns its id.
  std::int64_t intern(const std::string& text);

  const StateDir& state_;
  const Database& database_;
};

}  // namespace meshci::store
