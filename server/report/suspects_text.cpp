#include "server/report/suspects_text.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "server/report/diagnosis_text.h"
#include "server/report/phrases.h"

namespace meshci::report {

void add_suspects(const std::optional<Suspects>& suspects, Item& item) {
  constexpr std::ptrdiff_t kMostNamed = 3;
  if (!suspects || suspects->commits.empty()) return;
  const std::vector<SuspectCommit>& commits = suspects->commits;
  const auto ran = std::ranges::count(commits, Relevance::ran, &SuspectCommit::relevance);
  for (std::ptrdiff_t index = 0; index < std::min(ran, kMostNamed); ++index) {
    const SuspectCommit& one = commits[index];
    const std::string title = culprit_text({.candidate = one.commit, .subject = one.subject, .author = one.author});
    item.details.push_back(
        {"suspect", fmt::format("{} changed {}{}", title, fmt::join(one.code, ", "),
                                one.more_code > 0 ? fmt::format(" and {} more", one.more_code) : "")});
  }
  if (ran > kMostNamed)
    item.details.push_back({"suspect", counted(ran - kMostNamed, "older commit") + " also changed code that ran"});
  if (std::ranges::count(commits, Relevance::unrelated, &SuspectCommit::relevance) == suspects->total)
    item.details.push_back({"suspect", "no commit changed code that is known to have run"});
}

void add_unselected(const std::optional<Suspects>& suspects, Item& item) {
  if (!suspects || suspects->unselected_jobs.empty()) return;
  item.details.push_back({"selection", fmt::format("a pull request of these commits would not have run {}. If one of "
                                                   "them is the cause, the choice of jobs has a blind spot",
                                                   some_of(suspects->unselected_jobs))});
}

}  // namespace meshci::report
