#include "analysis/triage/flight/dump.h"

#include <algorithm>

#include <fmt/format.h>

#include "common/core/text.h"

namespace meshci::triage::flight {
namespace {

using State = Operation::State;

// These limits are for each group. Ranks are compared where the first of them stopped, which is seldom further away.
constexpr std::size_t kKeptOver = 4;
constexpr std::size_t kKeptPending = 8;
constexpr std::size_t kMaxGroups = 4096;

// A group's entries, oldest first.
struct History {
  std::vector<Value> entries;
  std::vector<std::size_t> orders;
};
using Histories = std::map<std::string_view, History>;

// Entries that were launched as one.
struct Batch {
  std::span<const Value> entries;
  std::size_t order = 0;
  State state = State::scheduled;
};

// Parses "[0, 1, 2]". PyTorch writes "[]" for a group of all ranks, and on Gloo for any group.
Members members_in(std::string_view text, MemberPool& pool) {
  if (const auto known = pool.find(text); known != pool.end()) return known->second;
  std::vector<int> ranks;
  constexpr std::string_view kBetween = "[], ";
  for (std::size_t at = text.find_first_not_of(kBetween); at != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(kBetween, at);
    const auto rank = parse_number<std::int64_t>(text.substr(at, end - at));
    if (!rank || *rank < 0 || *rank >= kMaxRanks) return nullptr;
    ranks.push_back(static_cast<int>(*rank));
    at = text.find_first_not_of(kBetween, end);
  }
  if (ranks.empty()) return nullptr;
  return pool[std::string(text)] = std::make_shared<const std::vector<int>>(std::move(ranks));
}

void read_config(Value config, MemberPool& pool, Dump& dump) {
  for (const auto& [name, fields] : config.fields()) {
    const Members members = members_in(fields["ranks"].text(), pool);
    if (members) dump.world = std::max(dump.world, std::ranges::max(*members) + 1);
    // Gloo stores every group under the empty name, each overwriting the last.
    if (name.empty()) continue;
    dump.groups[printable(name)] = {.description = printable(fields["desc"].text()), .members = members};
  }
}

// pg_status is keyed by an id that is private to the rank, and only the entries link ids to group names. But ids and
// numeric names are both given out in order of creation. So two lists of equal length are paired in order, unless an
// entry contradicts that.
std::map<std::string_view, Value> status_by_name(Value document, const Histories& histories) {
  std::map<std::int64_t, Value> by_id;
  for (const auto& [id, status] : document["pg_status"].fields())
    by_id[parse_number<std::int64_t>(id).value_or(-1)] = status;
  std::map<std::int64_t, std::string_view> names;
  for (const auto& [name, config] : document["pg_config"].fields())
    names[parse_number<std::int64_t>(name).value_or(-1)] = name;

  std::map<std::string_view, std::int64_t> ids;
  if (names.size() == by_id.size() && !names.contains(-1)) {
    auto id = by_id.begin();
    for (const auto& [number, name] : names) ids[name] = (id++)->first;
  }
  const auto id_of = [](const History& history) { return history.entries.back()["pg_id"].integer().value_or(-1); };
  const auto objects = [&](const auto& named) {
    return !ids.contains(named.first) || ids.at(named.first) != id_of(named.second);
  };
  if (std::ranges::any_of(histories, objects)) ids.clear();
  for (const auto& [name, history] : histories) ids[name] = id_of(history);

  std::map<std::string_view, Value> by_name;
  for (const auto& [name, id] : ids) by_name[name] = by_id[id];
  return by_name;
}

std::pair<std::int64_t, std::int64_t> counters_of(Value entry) {
  return {entry["collective_seq_id"].integer().value_or(0), entry["p2p_seq_id"].integer().value_or(0)};
}

bool closes_batch(Value entry) { return entry["profiling_name"].text().ends_with("coalesced"); }

// The parts of a batch stay "scheduled" for ever: only the entry that closes it is updated. A dump of only the active
// entries drops that one when it finishes, and leaves the parts behind.
bool is_left_behind(const Batch& batch, std::int64_t issued, Value status) {
  const Value last = batch.entries.back();
  if (closes_batch(last) || last["retired"].integer() == 1) return false;
  if (batch.entries.size() > 1) return true;
  // pg_status has one counter for collectives and transfers. A value above the number of collectives is a transfer's.
  const std::int64_t completed = status["last_completed_collective"].integer().value_or(-1);
  return is_transfer(last) && completed > issued && completed >= counters_of(last).second;
}

std::vector<Batch> batches_in(const History& history) {
  std::vector<Batch> batches;
  const std::span entries(history.entries);
  for (std::size_t begin = 0, end = 0; begin < entries.size(); begin = end) {
    const auto counters = counters_of(entries[begin]);
    do {
      ++end;
    } while (end < entries.size() && counters_of(entries[end]) == counters);
    batches.push_back({entries.subspan(begin, end - begin), history.orders[end - 1], state_of(entries[end - 1])});
  }
  return batches;
}

Operation operation_in(const std::string& group, const Batch& batch) {
  Operation operation = operation_of(batch.entries);
  operation.group = group;
  operation.order = batch.order;
  operation.state = batch.state;
  return operation;
}

void keep_operations(const std::string& name, const std::vector<Batch>& batches, Group& group) {
  const auto is_over = [](const Batch& batch) { return batch.state == State::finished || batch.state == State::ended; };
  auto over_to_come = static_cast<std::size_t>(std::ranges::count_if(batches, is_over));
  std::size_t pending_so_far = 0;
  for (const Batch& batch : batches) {
    const bool kept = is_over(batch) ? over_to_come-- <= kKeptOver : ++pending_so_far <= kKeptPending;
    if (kept) group.operations.push_back(operation_in(name, batch));
  }
}

void read_history(const std::string& name, const History& history, Value status, bool only_active, Dump& dump) {
  Group& group = dump.groups[name];
  group.description = printable(history.entries.back()["process_group"].at(1).text());
  group.issued = counters_of(history.entries.back()).first;
  std::vector<Batch> batches = batches_in(history);
  for (Batch& batch : batches) {
    if (only_active && is_left_behind(batch, *group.issued, status)) batch.state = State::finished;
  }
  keep_operations(name, batches, group);
  if (!dump.last || dump.last->order < batches.back().order) dump.last = operation_in(name, batches.back());
}

Result<Histories> histories_in(const std::vector<Value>& entries) {
  Histories histories;
  for (std::size_t order = 0; order < entries.size(); ++order) {
    const Value name = entries[order]["process_group"].at(0);
    if (!name.is(Document::Kind::text) || !entries[order]["collective_seq_id"].integer()) {
      return fail({.message = fmt::format("entry {} has no process_group or no collective_seq_id", order),
                   .fix = "take the dumps with PyTorch 2.4 or later"});
    }
    History& history = histories[name.text()];
    history.entries.push_back(entries[order]);
    history.orders.push_back(order);
  }
  return histories;
}

void read_counts(Value statuses, const std::vector<Value>& entries, Dump& dump) {
  for (const auto& [id, status] : statuses.fields()) {
    dump.counts_work = true;
    dump.counts_pending |=
        status["last_enqueued_collective"].integer() != status["last_completed_collective"].integer();
  }
  // Records are numbered from 0.
  dump.whole = entries.empty() ? !dump.counts_work : entries.back()["record_id"].integer() == std::ssize(entries) - 1;
}

}  // namespace

Result<Dump> summarise_dump(Value document, MemberPool& pool) {
  // JSON has no "entries" when there are none.
  if (!document["entries"].is(Document::Kind::list) && !document["pg_config"].is(Document::Kind::map)) {
    return fail({.message = "it is not a flight-recorder dump: it has neither entries nor pg_config"});
  }
  const std::vector<Value> entries = document["entries"].items();
  const auto histories = histories_in(entries);
  if (!histories) return fail(histories.error());
  if (std::max(histories->size(), document["pg_config"].fields().size()) > kMaxGroups) {
    return fail({.message = fmt::format("it has more than {} process groups", kMaxGroups)});
  }

  Dump dump;
  read_config(document["pg_config"], pool, dump);
  read_counts(document["pg_status"], entries, dump);
  auto statuses = status_by_name(document, *histories);
  for (const auto& [name, status] : statuses) {
    dump.groups[printable(name)].enqueued = status["last_enqueued_collective"].integer();
  }
  const bool only_active =
      std::ranges::none_of(entries, [](Value entry) { return state_of(entry) == State::finished; });
  for (const auto& [name, history] : *histories) {
    read_history(printable(name), history, statuses[name], only_active && !dump.whole, dump);
  }
  return dump;
}

}  // namespace meshci::triage::flight
