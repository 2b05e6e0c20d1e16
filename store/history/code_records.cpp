#include "store/history/code_records.h"

namespace meshci::history {

std::map<JobKey, RecordedRun> latest_records(const store::Store& store, const std::string& project,
                                             const std::string& branch, const std::string& scope,
                                             const std::vector<JobKey>& keys, std::optional<std::int64_t> up_to) {
  std::map<std::int64_t, std::shared_ptr<const CodeRecord>> by_id;
  std::map<JobKey, RecordedRun> runs;
  for (const auto& [key, found] : store.code_records.latest({project, branch, scope, up_to}, keys)) {
    std::shared_ptr<const CodeRecord>& shared = by_id[found.record_id];
    if (!shared) {
      auto record = store.code_records.find(found.record_id);
      if (!record) continue;
      shared = std::make_shared<const CodeRecord>(std::move(*record));
    }
    runs.emplace(key, RecordedRun{found.where, found.job_id, shared});
  }
  return runs;
}

}  // namespace meshci::history
