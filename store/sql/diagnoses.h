#pragma once

#include <functional>

#include "common/core/incident.h"
#include "store/sql/tables.h"

namespace meshci::store {

// Diagnoses across pipelines.
class Diagnoses : public Tables {
 public:
  // The jobs of this pipeline and of its branch's history, from position `first` to `last`.
  std::vector<JobOutcome> history_of(std::int64_t pipeline_id, std::int64_t first, std::int64_t last) const;
  // Returns the latest ledger of that history up to a position, or an empty one.
  Ledger ledger_for(std::int64_t pipeline_id, std::int64_t up_to) const;
  // `make` runs inside the transaction, so that nothing that it reads can change before its result is kept.
  void keep_ledger(const Pipeline& pipeline, const std::function<Ledger()>& make);
  // The job of that name which last failed with a signature, in a pipeline or in its branch's history before it.
  std::optional<std::int64_t> last_failed_job(std::int64_t pipeline_id, const std::string& name,
                                              const std::string& signature) const;
  std::vector<std::int64_t> pipelines() const;  // Those that have a diagnosis.
  void replace(std::int64_t attempt_id, const Diagnosis& diagnosis);
};

}  // namespace meshci::store
