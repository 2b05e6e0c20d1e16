#pragma once

#include <map>

#include "store/sql/store.h"

namespace meshci::store {

// Reads a pipeline many times a second. It returns what Pipelines does, and decodes only the jobs that can have
// changed: those that ran at the last read, and those that the feed has told of since.
class Watch {
 public:
  explicit Watch(const Store& store) : store_(store) {}

  // The result is valid until the next call.
  const Pipeline& pipeline(std::int64_t id);
  // Oldest first.
  std::vector<Pipeline> running();

 private:
  struct Known {
    std::int64_t edition = -1;
    std::int64_t feed_id = 0;
    Pipeline pipeline;
  };

  void catch_up(Known& known) const;

  const Store& store_;
  std::map<std::int64_t, Known> known_;
};

}  // namespace meshci::store
