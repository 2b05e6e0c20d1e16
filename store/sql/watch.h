#pragma once

#include <map>

#include "store/sql/store.h"

namespace meshci::store {

// Reads a pipeline many times a second. It returns what Pipelines does, and decodes only the jobs that can have
// changed: those that ran at the last read, and those that the feed has told of since.
class Watch {
 public:
  explicit Watch(const Store& store) : store_(store) {}

  // What these two return is valid until the next call of either.
  const Pipeline& pipeline(std::int64_t id);
  const std::vector<Pipeline>& running();  // Oldest first.

 private:
  // The state of the store when a pipeline was last read.
  struct Version {
    std::int64_t edition = -1;
    std::int64_t feed_id = 0;
  };

  void catch_up(Pipeline& old, std::int64_t feed_id) const;

  const Store& store_;
  std::vector<Pipeline> pipelines_;  // In order of id.
  std::map<std::int64_t, Version> versions_;
};

}  // namespace meshci::store
