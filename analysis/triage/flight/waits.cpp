#include "analysis/triage/flight/waits.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <tuple>

namespace meshci::triage::flight {
namespace {

using State = Operation::State;

// The state of one collective across all members of its group.
struct Collective {
  std::map<int, Delay> missing;
  std::vector<int> queued;  // The ranks that have issued it and not finished it.
  std::vector<CallVariant> variants;
  bool passed = false;  // Enough ranks have finished it to show that every member came.
  bool has_absent = false;
  bool has_no_dump = false;
};

const Group* group_in(const Dump& dump, const std::string& name) {
  const auto found = dump.groups.find(name);
  return found == dump.groups.end() ? nullptr : &found->second;
}

const Operation* collective_in(const Group& group, std::int64_t sequence) {
  const auto found = std::ranges::find_if(
      group.operations, [&](const Operation& each) { return !each.point_to_point && each.sequence == sequence; });
  return found == group.operations.end() ? nullptr : &*found;
}

// Returns the number of the last collective that a rank issued in the operation's group, if its dump tells.
std::optional<std::int64_t> issued_by(const Dump& dump, const Operation& operation) {
  const Group* group = group_in(dump, operation.group);
  if (group != nullptr && group->issued) return group->issued;
  if (dump.whole) return 0;
  return group != nullptr && operation.counted_alone ? group->enqueued : std::nullopt;
}

// The rank must have issued the collective. A group runs its collectives in order.
bool has_finished(const Group& group, std::int64_t sequence) {
  const Operation* own = collective_in(group, sequence);
  if (own != nullptr && own->state == State::ended) return group.issued > sequence;
  return std::ranges::none_of(group.operations, [&](const Operation& each) {
    return !each.point_to_point && each.pending() && each.sequence <= sequence;
  });
}

// In a collective with a root, some ranks can finish before others have arrived.
bool has_root(const Operation& operation) {
  const std::string& name = operation.name;
  return name == "broadcast" || name == "reduce" || name == "gather" || name == "scatter";
}

void add_variant(std::vector<CallVariant>& variants, int rank, const Operation& operation) {
  const auto variant = std::ranges::find_if(variants, [&](const CallVariant& each) {
    return each.operation->name == operation.name && each.operation->payload.agrees_with(operation.payload);
  });
  if (variant == variants.end()) {
    variants.push_back({&operation, {rank}});
  } else {
    variant->ranks.push_back(rank);
  }
}

class WaitFinder {
 public:
  explicit WaitFinder(const Dumps& dumps) : dumps_(dumps) {
    int world = 0;
    for (const auto& [rank, dump] : dumps) {
      world = std::max({world, rank + 1, dump.world});
      for (const auto& [name, group] : dump.groups) seen_in_[name].push_back(rank);
    }
    everyone_.resize(world);
    std::iota(everyone_.begin(), everyone_.end(), 0);
    for (const auto& [rank, dump] : dumps) {
      if (const Operation* oldest = oldest_pending(rank)) heads_[rank] = oldest;
    }
  }

  std::vector<Wait> waits() {
    std::vector<Wait> waits;
    std::map<const Collective*, std::size_t> places;
    for (const auto& [rank, head] : heads_) {
      if (head->point_to_point) {
        waits.push_back(transfer_wait(rank, *head));
        continue;
      }
      const auto [place, is_new] = places.emplace(&collective(rank, *head), waits.size());
      if (is_new) waits.push_back({.operation = head, .peers_unknown = listed_members(rank, *head) == nullptr});
      waits[place->second].waiters.push_back(rank);
    }
    for (const auto& [state, place] : places) find_blockers(*state, waits[place]);
    return waits;
  }

 private:
  // The members come from the rank's own dump, since groups that are split from one parent can share a name.
  const std::vector<int>* listed_members(int rank, const Operation& operation) const {
    const Group& group = dumps_.at(rank).groups.at(operation.group);
    if (group.members) return group.members.get();
    return group.description == "default_pg" ? &everyone_ : nullptr;
  }

  const Collective& collective(int rank, const Operation& operation) {
    const std::vector<int>* listed = listed_members(rank, operation);
    const std::vector<int>& members = listed != nullptr ? *listed : seen_in_.at(operation.group);
    // The key has only the first member, since one rank may list a group that another writes as "[]".
    const auto [found, is_new] = collectives_.try_emplace({operation.group, members.front(), operation.sequence});
    if (is_new) found->second = state_across(members, operation);
    return found->second;
  }

  std::optional<Delay> why_missing(int rank, const Operation& operation) const {
    const auto dump = dumps_.find(rank);
    if (dump == dumps_.end()) return Delay::no_dump;
    const auto issued = issued_by(dump->second, operation);
    if (!issued) return Delay::unrecorded;
    if (*issued < operation.sequence || group_in(dump->second, operation.group) == nullptr) return Delay::absent;
    return std::nullopt;
  }

  Collective state_across(const std::vector<int>& members, const Operation& operation) const {
    Collective collective;
    std::size_t finished = 0;
    for (const int rank : members) {
      if (const auto delay = why_missing(rank, operation)) {
        collective.missing[rank] = *delay;
        collective.has_absent |= delay == Delay::absent;
        collective.has_no_dump |= delay == Delay::no_dump;
        continue;
      }
      const Group& group = dumps_.at(rank).groups.at(operation.group);
      if (const Operation* own = collective_in(group, operation.sequence)) add_variant(collective.variants, rank, *own);
      if (has_finished(group, operation.sequence)) {
        ++finished;
      } else {
        collective.queued.push_back(rank);
      }
    }
    std::ranges::stable_sort(collective.variants, std::greater(),
                             [](const CallVariant& variant) { return variant.ranks.size(); });
    collective.passed = !collective.has_absent && (has_root(operation) ? 2 * finished >= members.size() : finished > 0);
    return collective;
  }

  // An operation that merely ended is taken to have failed only if the other dumps show that it must have.
  bool is_pending(int rank, const Operation& operation) {
    if (operation.state != State::ended || operation.point_to_point) return operation.pending();
    const Collective& state = collective(rank, operation);
    const bool is_last = operation.order == dumps_.at(rank).last->order;
    return state.has_absent || state.variants.size() > 1 || (is_last && state.has_no_dump && !state.passed);
  }

  const Operation* oldest_pending(int rank) {
    const Operation* oldest = nullptr;
    for (const auto& [name, group] : dumps_.at(rank).groups) {
      for (const Operation& operation : group.operations) {
        if ((oldest == nullptr || operation.order < oldest->order) && is_pending(rank, operation)) oldest = &operation;
      }
    }
    return oldest;
  }

  void find_blockers(const Collective& state, Wait& wait) const {
    wait.variants = state.variants;
    wait.overtaken = state.passed;
    if (state.passed) return;
    wait.blockers = state.missing;
    for (const int rank : state.queued) {
      if (heads_.contains(rank) && !std::ranges::binary_search(wait.waiters, rank)) wait.blockers[rank] = Delay::queued;
    }
    if (wait.blockers.empty()) find_unstarted(wait);
  }

  // Only with TORCH_NCCL_ENABLE_TIMING is an operation ever "started".
  void find_unstarted(Wait& wait) const {
    const auto has_started = [&](int rank) { return heads_.at(rank)->state == State::started; };
    if (std::ranges::none_of(wait.waiters, has_started)) return;
    for (const int rank : wait.waiters) {
      if (!has_started(rank)) wait.blockers[rank] = Delay::unstarted;
    }
    std::erase_if(wait.waiters, std::not_fn(has_started));
    wait.operation = heads_.at(wait.waiters.front());
  }

  std::optional<int> peer_of(int rank, const Operation& operation, const Transfer& transfer) const {
    const std::vector<int>* members = listed_members(rank, operation);
    if (members == nullptr || transfer.peer >= std::ssize(*members)) return std::nullopt;
    return (*members)[transfer.peer];
  }

  // Finds the other end of a transfer, if the peer is at it now. Each rank numbers its own transfers, so the numbers
  // cannot be used to match them.
  const Transfer* other_end(int rank, const Operation& operation, const Transfer& transfer, int peer) const {
    const auto head = heads_.find(peer);
    if (head == heads_.end() || head->second->group != operation.group) return nullptr;
    for (const Transfer& theirs : head->second->transfers) {
      if (theirs.sends != transfer.sends && peer_of(peer, *head->second, theirs) == rank) return &theirs;
    }
    return nullptr;
  }

  Wait transfer_wait(int rank, const Operation& operation) const {
    Wait wait{.operation = &operation, .waiters = {rank}, .peers_unknown = operation.transfers.empty()};
    for (const Transfer& transfer : operation.transfers) {
      const auto peer = peer_of(rank, operation, transfer);
      if (!peer) {
        wait.peers_unknown = true;
      } else if (const Transfer* theirs = other_end(rank, operation, transfer, *peer); theirs == nullptr) {
        wait.blockers[*peer] = dumps_.contains(*peer) ? Delay::absent : Delay::no_dump;
      } else if (operation.transfers.size() == 1 && heads_.at(*peer)->transfers.size() == 1 &&
                 !theirs->payload.agrees_with(transfer.payload)) {
        wait.variants = {{&operation, {rank}}, {heads_.at(*peer), {*peer}}};
      }
    }
    return wait;
  }

  const Dumps& dumps_;
  std::vector<int> everyone_;
  std::map<std::string, std::vector<int>> seen_in_;  // The ranks whose dumps know a group.
  std::map<std::tuple<std::string, int, std::int64_t>, Collective> collectives_;
  std::map<int, const Operation*> heads_;  // Each rank's oldest pending operation.
};

}  // namespace

std::vector<Wait> waits_in(const Dumps& dumps) { return WaitFinder(dumps).waits(); }

}  // namespace meshci::triage::flight
