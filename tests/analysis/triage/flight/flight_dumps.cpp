#include "tests/analysis/triage/flight/flight_dumps.h"

#include <nlohmann/json.hpp>

namespace meshci::triage {
namespace {

using nlohmann::json;

json entry_of(const Call& call, int record) {
  const bool is_p2p =
      call.title.starts_with("nccl:send") || call.title.starts_with("nccl:recv") || call.title == "nccl:coalesced";
  return {{"record_id", record},
          {"pg_id", std::stoi(call.group)},
          {"process_group", json::array({call.group, call.group == "0" ? "default_pg" : "undefined"})},
          {"collective_seq_id", is_p2p ? 0 : call.sequence},
          {"p2p_seq_id", is_p2p ? call.sequence : 0},
          {"op_id", call.sequence},
          {"is_p2p", is_p2p},
          {"profiling_name", call.title},
          {"input_sizes", json::array({call.shape})},
          {"input_dtypes", json::array({call.dtype})},
          {"output_sizes", json::array({call.shape})},
          {"output_dtypes", json::array({call.dtype})},
          {"state", call.state == "retired" ? "scheduled" : call.state},
          {"retired", call.state == "retired" || call.state == "completed"}};
}

std::string four_bytes(std::size_t number) {
  std::string bytes;
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(number >> shift);
  return bytes;
}

std::string opcodes_of(const json& value) {
  if (value.is_boolean()) return value.get<bool>() ? "\x88" : "\x89";
  if (value.is_number()) return "J" + four_bytes(value.get<int>());
  if (value.is_string()) return "X" + four_bytes(value.get<std::string>().size()) + value.get<std::string>();
  std::string items;
  for (const auto& [key, item] : value.items()) items += (value.is_object() ? opcodes_of(key) : "") + opcodes_of(item);
  return value.is_object() ? "}(" + items + "u" : "](" + items + "e";
}

}  // namespace

json dump_of(const Groups& groups, const std::vector<Call>& calls, int first_record) {
  json dump = {{"version", "2.10"}, {"pg_config", json::object()}};
  for (const auto& [name, ranks] : groups) {
    dump["pg_config"][name] = {{"name", name}, {"desc", name == "0" ? "default_pg" : "undefined"}, {"ranks", ranks}};
  }
  for (const Call& call : calls) dump["entries"].push_back(entry_of(call, first_record++));
  return dump;
}

std::string pickled(const json& value) { return "\x80\x02" + opcodes_of(value) + "."; }

}  // namespace meshci::triage
