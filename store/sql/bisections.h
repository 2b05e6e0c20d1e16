#pragma once

#include "common/core/bisection.h"
#include "store/sql/tables.h"

namespace meshci::store {

class Bisections : public Tables {
 public:
  std::int64_t add(const Bisection& bisection);
  void update(const Bisection& bisection);
  std::vector<Bisection> all() const;  // Oldest first.
};

}  // namespace meshci::store
