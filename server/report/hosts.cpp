#include "server/report/hosts.h"

#include <algorithm>
#include <map>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/core/words.h"
#include "server/report/document_codec.h"

namespace meshci::report {
namespace {

constexpr std::size_t kFailuresAHost = 10;

struct HostExclusion {
  Exclusion exclusion;
};

void fields(const HostExclusion& it, auto&& field) { MESHCI_FIELDS(it.exclusion, until, reason); }

std::map<std::string, int> causes_on(const store::HostRecord& record, auto as_text) {
  std::map<std::string, int> by_category;
  for (const store::HostFailure& one : record.arose_here) ++by_category[std::string(as_text(one.category))];
  return by_category;
}

std::int64_t own_faults_of(const store::HostRecord& record) {
  return std::ranges::count(record.arose_here, true, &store::HostFailure::is_host_fault);
}

}  // namespace

std::string hosts_text(const std::vector<store::HostRecord>& hosts, Style style) {
  std::vector<std::vector<Cell>> rows;
  rows.reserve(hosts.size());
  for (const store::HostRecord& record : hosts) {
    std::vector<std::string> causes;
    for (const auto& [category, count] : causes_on(record, [](Category one) { return words_of(one); }))
      causes.push_back(fmt::format("{} {}", count, category));
    const std::int64_t own = own_faults_of(record);
    rows.push_back({{record.cluster},
                    {record.host + (record.exclusion ? " (excluded)" : "")},
                    {std::to_string(record.attempts)},
                    {std::to_string(record.arose_here.size())},
                    {fmt::format("{:.1f}%", 100 * record.rate())},
                    {std::to_string(own), own > 0 ? Tone::bad : Tone::plain},
                    {fmt::format("{}", fmt::join(causes, ", "))}});
  }
  return table({"CLUSTER", "NODE", "ATTEMPTS", "AROSE HERE", "RATE", "HOST FAULTS", "CAUSES"}, rows, style);
}

}  // namespace meshci::report

namespace meshci::store {

void fields(const HostFailure& it, auto&& field) {
  MESHCI_FIELDS(it, pipeline, job, attempt, time, category, summary);
  field("host_fault", it.is_host_fault);
}

void fields(const HostRecord& it, auto&& field) {
  const auto latest = std::span(it.arose_here).first(std::min(it.arose_here.size(), report::kFailuresAHost));
  MESHCI_FIELDS(it, cluster, host, attempts, failed);
  field("arose", static_cast<std::int64_t>(it.arose_here.size()));
  field("rate", it.rate());
  field("host_faults", report::own_faults_of(it));
  field("arose_here", report::causes_on(it, name_of<Category>));
  field("latest", std::vector(latest.begin(), latest.end()));
  field("excluded", it.exclusion ? std::optional(report::HostExclusion{*it.exclusion}) : std::nullopt);
}

}  // namespace meshci::store

namespace meshci::report {

MESHCI_API_DOCUMENT(HostList);

}  // namespace meshci::report
