#include "analysis/triage/flight/recorder.h"

#include <fmt/format.h>

#include "analysis/triage/flight/document.h"
#include "common/core/text.h"

namespace meshci::triage {
namespace {

constexpr std::string_view kDigits = "0123456789";

// "trace_3", "trace_3.json" and "trace.3" are all rank 3.
std::optional<int> rank_in(std::string_view name) {
  name.remove_prefix(name.rfind('/') + 1);
  if (name.find_last_of(kDigits) + 1 != name.size()) name = name.substr(0, name.rfind('.'));
  const auto rank = parse_number<std::int64_t>(name.substr(name.find_last_not_of(kDigits) + 1));
  if (!rank || *rank >= flight::kMaxRanks) return std::nullopt;
  return static_cast<int>(*rank);
}

Result<flight::Document> read_document(std::string_view bytes) {
  if (bytes.starts_with('\x80')) return flight::read_pickle(bytes);
  const std::size_t first = bytes.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return fail({.message = "it is empty"});
  if (bytes[first] == '{') return flight::read_json(bytes);
  return fail({.message = "it is neither a JSON object nor a pickle of protocol 2 to 5"});
}

}  // namespace

Result<void> FlightRecorder::add(const std::string& file_name, std::string_view bytes) {
  const auto rank = rank_in(file_name);
  if (!rank) {
    return fail({.file = file_name,
                 .message = "its name does not end in a rank",
                 .fix = "name each dump after its global rank, as in trace_3 or trace_3.json"});
  }
  if (const auto other = dumps_.find(*rank); other != dumps_.end()) {
    return fail({.file = file_name,
                 .message = fmt::format("{} is already the dump of rank {}", other->second.file, *rank),
                 .fix = "keep one dump a rank, all from one run"});
  }
  auto dump = read_document(bytes).and_then(
      [&](const flight::Document& document) { return flight::summarise_dump(flight::Value(document), member_pool_); });
  if (!dump) {
    InputError error = dump.error();
    error.file = file_name;
    if (error.fix.empty()) error.fix = "keep only whole dumps in the folder, as PyTorch wrote them";
    return fail(std::move(error));
  }
  dump->file = file_name;
  dumps_.emplace(*rank, std::move(*dump));
  return {};
}

Diagnosis FlightRecorder::diagnosis() const {
  if (dumps_.empty()) {
    return {.summary = "The dumps cannot tell what happened: there are none",
            .advice = "Set TORCH_NCCL_DUMP_ON_TIMEOUT=1, and point TORCH_FR_DUMP_TEMP_FILE at a shared folder."};
  }
  return flight::blame(dumps_);
}

}  // namespace meshci::triage
