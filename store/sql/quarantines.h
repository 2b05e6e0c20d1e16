#pragma once

#include "common/core/quarantine.h"
#include "store/sql/tables.h"

namespace meshci::store {

class Quarantines : public Tables {
 public:
  // This lifts any other of the same job, signature and branch. Call it inside a transaction.
  std::int64_t add(const Quarantine& quarantine);
  void lift(std::int64_t id, Time now);
  std::vector<Quarantine> all() const;  // Oldest first, with those that have ended.
};

}  // namespace meshci::store
