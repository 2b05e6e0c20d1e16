#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "analysis/triage/flight/phrases.h"
#include "analysis/triage/flight/waits.h"

namespace meshci::triage::flight {
namespace {

constexpr std::size_t kMaxLines = 8;  // This limits each kind of evidence.

// What is wrong with a rank that others wait for. The most certain faults come first.
enum class Fault { overtaken, unstarted, absent, no_dump, unrecorded };
using Culprits = std::map<int, Fault>;

struct Wording {
  const char* fault_text;
  const char* advice;
};

Wording wording_of(Fault fault) {
  switch (fault) {
    case Fault::overtaken:
      return {"never finished work that other ranks have finished",
              "Check the GPUs of the ranks at fault: look for a CUDA error in their logs and an Xid in their hosts' "
              "kernel logs. The other ranks only waited."};
    case Fault::unstarted:
      return {"issued the operation but never started it",
              "An earlier kernel is stuck on the GPUs of the ranks at fault. Look for an Xid in their hosts' kernel "
              "logs, or rerun with CUDA_LAUNCH_BLOCKING=1 to find the kernel."};
    case Fault::absent:
      return {"never arrived",
              "Find what the ranks at fault did after their last operation: read their logs, or run py-spy dump on "
              "them during the hang. Data loading, checkpoints and a branch that only they take are the usual causes. "
              "The other ranks only waited."};
    case Fault::no_dump:
      return {"left no dump",
              "A rank that leaves no dump has usually crashed, been killed or lost its node: read the end of its log. "
              "Check too that the dumps of every node were collected."};
    case Fault::unrecorded:
      break;
  }
  return {"probably never arrived (nothing of the group is left in the dump)",
          "Start with the logs of the ranks named. To be sure, dump all entries and raise TORCH_FR_BUFFER_SIZE."};
}

class HangAnalysis {
 public:
  explicit HangAnalysis(const Dumps& dumps) : dumps_(dumps), waits_(waits_in(dumps)) {
    for (const Wait& wait : waits_) {
      for (const int rank : wait.waiters) wait_of_[rank] = &wait;
    }
  }

  Diagnosis conclude() const {
    if (waits_.empty()) return nothing_pending();
    // A mismatch comes first: it is a fault whoever else is late, and it makes its ranks late in other groups.
    const auto mismatched = std::ranges::find_if(waits_, [](const Wait& wait) { return wait.variants.size() > 1; });
    if (mismatched != waits_.end()) return mismatch(*mismatched);

    Culprits culprits = ranks_at_root();
    const auto left_no_dump = [](const auto& culprit) { return culprit.second == Fault::no_dump; };
    const auto without_dump = static_cast<std::size_t>(std::ranges::count_if(culprits, left_no_dump));
    // If most dumps are missing, they were more likely never collected than lost with their ranks.
    if (without_dump > dumps_.size()) std::erase_if(culprits, left_no_dump);
    if (!culprits.empty()) return hang(culprits);
    if (without_dump > 0) return too_few_dumps(without_dump);
    if (const Wait* wait = wait_without_blocker()) return unexplained_hang(*wait);
    return deadlock(find_cycle());
  }

 private:
  const Wait* wait_of(int rank) const {
    const auto found = wait_of_.find(rank);
    return found == wait_of_.end() ? nullptr : found->second;
  }

  static Fault fault_of(Delay delay) {
    if (delay == Delay::no_dump) return Fault::no_dump;
    if (delay == Delay::unrecorded) return Fault::unrecorded;
    return delay == Delay::unstarted ? Fault::unstarted : Fault::absent;
  }

  // Finds the ranks at the end of the chains of waits. A rank that is late because it waits elsewhere is not at fault.
  Culprits ranks_at_root() const {
    Culprits culprits;
    for (const Wait& wait : waits_) {
      for (const auto& [rank, delay] : wait.blockers) {
        const Wait* own = wait_of(rank);
        if (own != nullptr && !own->overtaken) continue;
        const Fault fault = own != nullptr ? Fault::overtaken : fault_of(delay);
        Fault& known = culprits.emplace(rank, fault).first->second;
        known = std::min(known, fault);
      }
    }
    // A rank that holds nobody up may only have been dumped a moment early, so it is the last resort.
    if (std::ranges::all_of(waits_, &Wait::overtaken)) {
      for (const auto& [rank, wait] : wait_of_) culprits[rank] = Fault::overtaken;
    }
    return culprits;
  }

  // Chooses the wait to describe: the one that the most culprits hold up, or else the one with the most waiters.
  const Wait& clearest_wait(const Culprits& culprits) const {
    return *std::ranges::max_element(waits_, {}, [&](const Wait& wait) {
      const auto at_fault = [&](const auto& blocker) { return culprits.contains(blocker.first); };
      return std::pair(std::ranges::count_if(wait.blockers, at_fault), wait.waiters.size());
    });
  }

  Evidence last_seen(int rank) const {
    if (const Wait* own = wait_of(rank)) return evidence_of(dumps_, *own);
    const Dump& dump = dumps_.at(rank);
    if (!dump.last) return evidence_from(dump, fmt::format("rank {} has no operation pending", rank));
    return evidence_from(dump, fmt::format("rank {} last issued {}", rank, operation_phrase(dump, *dump.last)));
  }

  // Lists the first wait, then the culprits' own last operations, and then the other waits.
  std::vector<Evidence> evidence_for(const Wait& first, const Culprits& culprits) const {
    std::vector<Evidence> evidence{evidence_of(dumps_, first)};
    std::set<const Wait*> shown{&first};
    for (const auto& [rank, fault] : culprits) {
      const bool is_new = wait_of(rank) == nullptr || shown.insert(wait_of(rank)).second;
      if (is_new && fault != Fault::no_dump && evidence.size() <= kMaxLines) evidence.push_back(last_seen(rank));
    }
    const std::size_t limit = evidence.size() + kMaxLines;
    for (const Wait& wait : waits_) {
      if (!shown.contains(&wait) && evidence.size() < limit) evidence.push_back(evidence_of(dumps_, wait));
    }
    return evidence;
  }

  // On Gloo a rank that looks absent may have been waiting, unrecorded, for one that died.
  bool is_proven(int rank, Fault fault) const {
    if (fault == Fault::no_dump || fault == Fault::unrecorded) return false;
    const auto& last = dumps_.at(rank).last;
    return !last || last->state != Operation::State::ended;
  }

  Diagnosis hang(const Culprits& culprits) const {
    Diagnosis diagnosis{.category = Category::watchdog_timeout};
    std::map<Fault, std::vector<int>> by_fault;
    const bool has_proof =
        std::ranges::any_of(culprits, [&](const auto& culprit) { return is_proven(culprit.first, culprit.second); });
    for (const auto& [rank, fault] : culprits) {
      // A waiting rank can fail to dump too. So beside a proven fault, a missing dump is mentioned but not blamed.
      if (!has_proof || fault != Fault::no_dump) diagnosis.ranks.push_back(rank);
      by_fault[fault].push_back(rank);
    }
    const Wait& wait = clearest_wait(culprits);
    diagnosis.summary = "Communication hung: ";
    for (const auto& [fault, ranks] : by_fault) {
      diagnosis.summary += fmt::format("{} {}; ", ranks_phrase(ranks), wording_of(fault).fault_text);
    }
    diagnosis.summary += wait_phrase(dumps_, wait);
    diagnosis.advice = wording_of(by_fault.begin()->first).advice;
    diagnosis.evidence = evidence_for(wait, culprits);
    return diagnosis;
  }

  Diagnosis mismatch(const Wait& wait) const {
    Diagnosis diagnosis{.category = Category::code_error,
                        .advice =
                            "Every rank of a group must issue the same collectives in the same order, with the same "
                            "sizes and dtypes. Look for a branch, a shape or a caught exception that depends on the "
                            "rank or its data. TORCH_DISTRIBUTED_DEBUG=DETAIL checks each call as it is made."};
    const bool has_majority = wait.variants[0].ranks.size() > wait.variants[1].ranks.size();
    std::vector<std::string> calls;
    for (const CallVariant& variant : wait.variants) {
      if (has_majority && &variant != wait.variants.data()) {
        diagnosis.ranks.insert(diagnosis.ranks.end(), variant.ranks.begin(), variant.ranks.end());
      }
      if (diagnosis.evidence.size() == kMaxLines) continue;
      const Dump& dump = dumps_.at(variant.ranks.front());
      const std::string who = ranks_phrase(variant.ranks) + " issued ";
      diagnosis.evidence.push_back(evidence_from(dump, who + operation_phrase(dump, *variant.operation)));
      if (calls.size() < 2) calls.push_back(who + call_phrase(*variant.operation) + site_phrase(*variant.operation));
    }
    std::ranges::sort(diagnosis.ranks);
    diagnosis.summary = fmt::format("Ranks disagree about an operation: as {}, {}, but {}{}",
                                    place_phrase(dumps_.at(wait.waiters.front()), *wait.operation), calls[0], calls[1],
                                    has_majority ? "" : "; the dumps cannot tell which is wrong");
    return diagnosis;
  }

  // Finds a wait that no rank is known to hold up, preferring one that keeps other ranks waiting.
  const Wait* wait_without_blocker() const {
    for (const Wait& wait : waits_) {
      for (const auto& [rank, delay] : wait.blockers) {
        if (wait_of_.at(rank)->blockers.empty()) return wait_of_.at(rank);
      }
    }
    if (std::ranges::any_of(waits_, [](const Wait& wait) { return !wait.blockers.empty(); })) return nullptr;
    return &*std::ranges::find(waits_, false, &Wait::overtaken);
  }

  Diagnosis unexplained_hang(const Wait& wait) const {
    return {.category = Category::watchdog_timeout,
            .summary = fmt::format("Communication hung, and the dumps cannot tell whose fault it is: {}; {}",
                                   wait.peers_unknown ? "they do not list who takes part" : "every party arrived",
                                   wait_phrase(dumps_, wait)),
            .advice =
                "Suspect the network or a GPU among the ranks that wait: rerun with NCCL_DEBUG=WARN and read their "
                "hosts' kernel logs. With TORCH_NCCL_ENABLE_TIMING=1 the dumps show whose GPU never started. Dumps of "
                "a job that is still running look like this too.",
            .evidence = evidence_for(wait, {})};
  }

  // Every rank that is waited for also waits for another, so following the waits must lead to a cycle.
  std::vector<const Wait*> find_cycle() const {
    std::vector<const Wait*> path;
    std::set<const Wait*> seen;
    const Wait* wait = &*std::ranges::find_if(waits_, [](const Wait& each) { return !each.blockers.empty(); });
    for (; seen.insert(wait).second; wait = wait_of_.at(wait->blockers.begin()->first)) path.push_back(wait);
    path.erase(path.begin(), std::ranges::find(path, wait));
    return path;
  }

  Diagnosis deadlock(std::vector<const Wait*> cycle) const {
    std::ranges::stable_sort(cycle, std::greater(), [](const Wait* wait) { return wait->waiters.size(); });
    // A receive may be posted long before it is needed, so a cycle through one proves no fault in the code.
    const bool is_certain = std::ranges::all_of(
        cycle, [](const Wait* wait) { return std::ranges::all_of(wait->operation->transfers, &Transfer::sends); });
    Diagnosis diagnosis{.category = is_certain ? Category::code_error : Category::watchdog_timeout,
                        .advice =
                            "Ranks that share several groups, or that send to each other, must issue those operations "
                            "in one order. Compare the calls in the evidence, and look for one that a rank skipped."};
    const Wait& largest = *cycle.front();
    if (is_certain && cycle.size() == 2 &&
        largest.waiters.size() > std::max(largest.blockers.size(), cycle.back()->waiters.size())) {
      for (const auto& [rank, delay] : largest.blockers) {
        if (wait_of(rank) == cycle.back()) diagnosis.ranks.push_back(rank);
      }
    }
    std::vector<std::string> waits;
    for (const Wait* wait : cycle) {
      if (waits.size() < 2) waits.push_back(wait_phrase(dumps_, *wait));
      if (diagnosis.evidence.size() < kMaxLines) diagnosis.evidence.push_back(evidence_of(dumps_, *wait));
    }
    diagnosis.summary = fmt::format("Ranks wait for each other: {}{}", fmt::join(waits, ", while "),
                                    diagnosis.ranks.empty() ? "; the dumps cannot tell which is wrong" : "");
    return diagnosis;
  }

  Diagnosis too_few_dumps(std::size_t without_dump) const {
    const Wait& wait = *std::ranges::max_element(waits_, {}, [](const Wait& each) { return each.blockers.size(); });
    return {.category = wait.operation->pending() ? Category::watchdog_timeout : Category::unknown,
            .summary = fmt::format("Most dumps are missing, so the rest cannot tell who is at fault: {} ranks left "
                                   "none; {}",
                                   without_dump, wait_phrase(dumps_, wait)),
            .advice = "Collect the dumps of every node into one folder.",
            .evidence = evidence_for(wait, {})};
  }

  Diagnosis nothing_pending() const {
    const auto any_dump = [&](auto holds) {
      return std::ranges::any_of(dumps_, [&](const auto& ranked) { return holds(ranked.second); });
    };
    if (!any_dump([](const Dump& dump) { return dump.last || dump.counts_work; }) ||
        any_dump([](const Dump& dump) { return !dump.last && dump.counts_pending; })) {
      return {.summary = "The dumps cannot tell what happened: their operations were not recorded",
              .advice = "Set TORCH_FR_BUFFER_SIZE=2000 for the job, and dump with the collectives included."};
    }
    const bool only_ended =
        any_dump([](const Dump& dump) { return dump.last && dump.last->state == Operation::State::ended; });
    return {.category = Category::none,
            .summary = only_ended ? "No operation is pending, though the dumps cannot tell whether the last one failed"
                                  : "No operation is pending",
            .advice = "If the job hung, it was outside the operations that are recorded. Triage its log.",
            .evidence = {last_seen(dumps_.begin()->first)}};
  }

  const Dumps& dumps_;
  std::vector<Wait> waits_;
  std::map<int, const Wait*> wait_of_;
};

}  // namespace

Diagnosis blame(const Dumps& dumps) { return HangAnalysis(dumps).conclude(); }

}  // namespace meshci::triage::flight
