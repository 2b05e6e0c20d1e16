#pragma once

#include "common/core/pipeline.h"
#include "store/sql/tables.h"

namespace meshci::store {

// How attempts have fared on each host, and the hosts that are excluded for it.
class Hosts : public Tables {
 public:
  std::vector<Visit> visits_since(Time since) const;  // Oldest first.
  void note_exclusion(std::int64_t pipeline_id, const Exclusion& exclusion);
  std::vector<Exclusion> exclusions_of(const PipelineHeader& pipeline) const;
};

}  // namespace meshci::store
