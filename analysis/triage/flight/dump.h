#pragma once

// The summary of one rank's dump: for each process group, the operations near the point where the rank stopped.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/triage/flight/document.h"
#include "common/core/error.h"

namespace meshci::triage::flight {

constexpr int kMaxRanks = 1 << 20;

// The tensors that every party to an operation must agree on.
struct Payload {
  std::string dtype;                      // It is empty if there are no tensors.
  std::optional<std::uint64_t> elements;  // It is unset where ranks may differ, as in all_to_all.
  std::string text;                       // "Float[8, 1024]"

  bool agrees_with(const Payload& other) const { return dtype == other.dtype && elements == other.elements; }
};

struct Transfer {
  bool sends = false;
  std::int64_t peer = 0;  // Its index in the group, not its global rank.
  Payload payload;
};

// One collective, one send or receive, or one batch of them.
struct Operation {
  // `ended` is how Gloo leaves an operation, whether it finished or timed out.
  enum class State { scheduled, started, finished, ended };

  std::string group;
  std::string name;           // "all_reduce"
  std::int64_t sequence = 0;  // Collectives and transfers are counted apart.
  std::size_t order = 0;      // Its position among all of this rank's operations.
  State state = State::scheduled;
  bool point_to_point = false;
  bool counted_alone = false;  // The group has run nothing but single collectives, so pg_status counts just those.
  Payload payload;
  std::vector<Transfer> transfers;
  std::string site;  // "train.py:50 in main", or empty.

  bool pending() const { return state == State::scheduled || state == State::started; }
};

// A group's global ranks, in its order. Equal lists are shared, or memory would grow with the square of the job's size.
using Members = std::shared_ptr<const std::vector<int>>;
using MemberPool = std::map<std::string, Members, std::less<>>;

struct Group {
  std::string description;
  Members members;                       // It is null if the dump does not list them.
  std::optional<std::int64_t> issued;    // The last collective's number, if an entry of the group is left.
  std::optional<std::int64_t> enqueued;  // The same number from pg_status, which outlasts the entries.
  std::vector<Operation> operations;     // The last few that ended and the first few that are pending, in order.
};

struct Dump {
  std::string file;
  std::map<std::string, Group, std::less<>> groups;  // By name.
  std::optional<Operation> last;
  int world = 0;             // The job has at least this many ranks.
  bool whole = false;        // No entry was overwritten or left out.
  bool counts_work = false;  // pg_status shows that the recorder was on.
  bool counts_pending = false;
};

// The caller fills in an error's file name.
Result<Dump> summarise_dump(Value document, MemberPool& pool);

// entry.cpp: Reads the fields of a dump's entries.

// Shortens a text and replaces its control characters, so that it can be part of one line on a terminal.
std::string printable(std::string_view text);

Operation::State state_of(Value entry);

bool is_transfer(Value entry);

// `entries` are one entry, or those of one batch. The operation's group, order and state are left to the caller.
Operation operation_of(std::span<const Value> entries);

}  // namespace meshci::triage::flight
