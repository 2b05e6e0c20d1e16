#include "store/sql/hosts.h"

#include "common/core/json.h"

namespace meshci::store {

// A pull request's code can print any fault, so it speaks against no host, whoever started it. Its cluster is confined.
std::vector<Visit> Hosts::visits_since(Time since) const {
  Statement row = database_.query(
      "SELECT project, cluster, name, a.ended_at, placement, diagnosis FROM attempts a JOIN jobs j ON j.id = job_id "
      "JOIN pipelines p ON p.id = pipeline_id WHERE a.ended_at >= ? AND a.status != 'cancelled' "
      "AND purpose != 'pull_request' AND json_extract(clusters, '$[0].confinement') IS NULL ORDER BY a.ended_at",
      since);
  std::vector<Visit> visits;
  std::optional<std::string> diagnosis;
  for (std::string placement; row.step();) {
    Visit& visit = visits.emplace_back();
    row.read(visit.project, visit.cluster, visit.job, visit.ended_at, placement, diagnosis);
    visit.hosts = decode<Placement>(placement).hosts;
    if (diagnosis) visit.diagnosis = decode<Diagnosis>(*diagnosis);
  }
  return visits;
}

void Hosts::note_exclusion(std::int64_t pipeline_id, const Exclusion& exclusion) {
  database_.run("REPLACE INTO exclusions (pipeline_id, cluster, host, until, reason) VALUES (?, ?, ?, ?, ?)",
                pipeline_id, exclusion.cluster, exclusion.host, exclusion.until, exclusion.reason);
}

std::vector<Exclusion> Hosts::exclusions_of(const PipelineHeader& pipeline) const {
  Statement row = database_.query(
      "SELECT cluster, host, until, reason FROM exclusions WHERE pipeline_id = ? ORDER BY cluster, host", pipeline.id);
  std::vector<Exclusion> exclusions;
  while (row.step()) {
    Exclusion& exclusion = exclusions.emplace_back(Exclusion{.project = pipeline.project});
    row.read(exclusion.cluster, exclusion.host, exclusion.until, exclusion.reason);
  }
  return exclusions;
}

}  // namespace meshci::store
