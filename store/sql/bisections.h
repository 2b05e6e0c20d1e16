#pragma once

#include "common/core/bisection.h"
#include "store/sql/tables.h"

namespace meshci::store {

class Bisections : public Tables {
 public:
  std::int64_t add(const Bisection& bisection);
  void update(const Bisection& bisection);
  std::vector<Bisection> all() const;  // Oldest first.

  // The projects of those whose culprit the service has yet to tell of, by id.
  std::map<std::int64_t, std::string> to_follow_up() const;
  void mark_followed_up(std::int64_t id) const;
};

}  // namespace meshci::store
