#pragma once

#include "common/core/quarantine.h"
#include "store/sql/tables.h"

namespace meshci::store {

class Quarantines : public Tables {
 public:
  std::int64_t add(const Quarantine& quarantine);  // This lifts any other of the same job, signature and branch.
  void lift(std::int64_t id, Time now);
  std::vector<Quarantine> all() const;  // Oldest first, with those that have ended.
};

}  // namespace meshci::store
