#include <algorithm>

#include <fmt/format.h>

#include "analysis/triage/flight/dump.h"
#include "analysis/triage/scan/tracebacks.h"
#include "common/core/text.h"

namespace meshci::triage::flight {
namespace {

constexpr std::size_t kMaxText = 200;
constexpr std::size_t kMaxTransfers = 64;
constexpr auto kNowhere = std::string_view::npos;

// "nccl:send 1->2" gives "send 1->2".
std::string_view title_of(Value entry) {
  const std::string_view title = entry["profiling_name"].text();
  return title.substr(title.find(':') + 1);
}

std::string_view name_of(Value entry) {
  const std::string_view title = title_of(entry);
  return title.substr(0, title.find(' '));
}

Payload payload_of(Value sizes, Value dtypes) {
  Payload payload{.dtype = printable(dtypes.at(0).text()), .elements = 0};
  std::string shapes;
  for (const Value tensor : sizes.items()) {
    std::vector<std::int64_t> shape;
    std::uint64_t elements = 1;
    for (const Value side : tensor.items()) {
      shape.push_back(side.integer().value_or(0));
      elements *= static_cast<std::uint64_t>(shape.back());
    }
    *payload.elements += elements;
    if (shapes.size() <= kMaxText) shapes += fmt::format("[{}]", fmt::join(shape, ", "));
  }
  payload.text = printable(payload.dtype + shapes);
  return payload;
}

Payload payload_of(Value entry) {
  const std::string_view name = name_of(entry);
  // A receive has no inputs, and of a scatter's ranks only the root has.
  Payload payload = name == "scatter" || name == "recv" ? payload_of(entry["output_sizes"], entry["output_dtypes"])
                                                        : payload_of(entry["input_sizes"], entry["input_dtypes"]);
  if (has(name, "all_to_all") || has(name, "sparse") || name.ends_with("_v")) payload.elements.reset();
  return payload;
}

// Parses "send 1->2" or "recv 1<-2". Both give the peer last.
std::optional<Transfer> transfer_of(Value entry) {
  const std::string_view title = title_of(entry);
  const bool sends = title.starts_with("send ");
  const std::size_t arrow = title.find(sends ? "->" : "<-");
  if (arrow == kNowhere) return std::nullopt;
  const auto peer = parse_number<std::int64_t>(title.substr(arrow + 2));
  if (!peer || *peer < 0) return std::nullopt;
  return Transfer{.sends = sends, .peer = *peer, .payload = payload_of(entry)};
}

bool is_pytorch(std::string_view file) { return has(file, "/torch/") || file.starts_with("torch/"); }

bool is_own(std::string_view file) { return !is_pytorch(file) && !is_library(file); }

// Frames come innermost first. Where the whole trainer is an installed package, its frame is the next best.
std::string site_of(Value entry) {
  std::vector<Value> frames = entry["frames"].items();
  std::erase_if(frames, [](Value frame) { return !frame["filename"].text().ends_with(".py"); });
  auto best = std::ranges::find_if(frames, [](Value frame) { return is_own(frame["filename"].text()); });
  if (best == frames.end()) {
    best = std::ranges::find_if(frames, [](Value frame) { return !is_pytorch(frame["filename"].text()); });
  }
  if (best == frames.end()) return "";
  const Value frame = *best;
  return fmt::format("{}:{} in {}", printable(frame["filename"].text()), frame["line"].integer().value_or(0),
                     printable(frame["name"].text()));
}

}  // namespace

std::string printable(std::string_view text) {
  std::size_t end = std::min(text.size(), kMaxText);
  while (end > 0 && end < text.size() && (text[end] & 0xC0) == 0x80) --end;  // Do not cut inside a UTF-8 character.
  std::string kept(text.substr(0, end));
  std::ranges::replace_if(kept, [](unsigned char letter) { return letter < ' ' || letter == 0x7F; }, '?');
  return end < text.size() ? kept + "..." : kept;
}

Operation::State state_of(Value entry) {
  const std::string_view state = entry["state"].text();
  if (state == "completed") return Operation::State::finished;
  // NCCL records completion, so an entry that it retires without that has timed out. Gloo does not record it.
  const bool has_events = entry["profiling_name"].text().starts_with("nccl");
  if (!has_events && entry["retired"].integer() == 1) return Operation::State::ended;
  return state == "started" ? Operation::State::started : Operation::State::scheduled;
}

bool is_transfer(Value entry) {
  return entry["is_p2p"].integer() == 1 || name_of(entry) == "send" || name_of(entry) == "recv";
}

Operation operation_of(std::span<const Value> entries) {
  const Value last = entries.back();
  Operation operation{.name = printable(name_of(last)),
                      .point_to_point = is_transfer(entries.front()),
                      .site = site_of(entries.front())};
  operation.sequence = last[operation.point_to_point ? "p2p_seq_id" : "collective_seq_id"].integer().value_or(0);
  operation.counted_alone = last["op_id"].integer() == operation.sequence;
  // The parts of a batch may differ from rank to rank, and the oldest may have been overwritten.
  if (entries.size() == 1) operation.payload = payload_of(last);
  for (const Value entry : entries.first(std::min(entries.size(), kMaxTransfers))) {
    if (auto transfer = transfer_of(entry)) operation.transfers.push_back(std::move(*transfer));
  }
  return operation;
}

}  // namespace meshci::triage::flight
