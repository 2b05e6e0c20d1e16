#include <algorithm>

#include "agent/health/report.h"
#include "common/core/text.h"

namespace meshci::agent {
namespace {

using Cells = std::vector<std::string>;

// nvidia-smi exits with this when it does not know a field.
constexpr int kInvalidArgument = 2;

// Drivers print a flag as 0 and 1, or as No and Yes.
std::optional<bool> flag_in(const std::string& cell) {
  if (cell == "0" || cell == "No") return false;
  if (cell == "1" || cell == "Yes") return true;
  return std::nullopt;
}

// nvidia-smi refuses a whole query for one field that it does not know, so each of these has a call of its own.
struct HealthQuery {
  const char* subject;
  const char* option;  // Its first field is the GPU's UUID.
  // A driver that does not know the field keeps no such state, so nothing is missed.
  bool is_only_in_new_drivers;
  void (*store)(const Cells& cells, GpuState& gpu);
};

constexpr HealthQuery kHealthQueries[] = {
    {"row remaps", "--query-remapped-rows=gpu_uuid,remapped_rows.pending,remapped_rows.failure", false,
     [](const Cells& cells, GpuState& gpu) {
       gpu.remap_pending = flag_in(cells.at(0));
       gpu.remap_failed = flag_in(cells.at(1));
     }},
    {"the NVLink fabric's state", "--query-gpu=uuid,fabric.state,fabric.status", false,
     [](const Cells& cells, GpuState& gpu) {
       gpu.fabric_state = cells.at(0);
       gpu.fabric_status = cells.at(1);
     }},
    {"the recovery action", "--query-gpu=uuid,gpu_recovery_action", true,
     [](const Cells& cells, GpuState& gpu) { gpu.recovery_action = cells.at(0); }},
    {"the NVLink fabric's health", "--query-gpu=uuid,fabric.health.summary", true,
     [](const Cells& cells, GpuState& gpu) { gpu.fabric_health = cells.at(0); }},
};

// Returns the cells after the UUID in a GPU's row. One that does not apply to the GPU is empty.
Result<Cells> cells_of(const GpuState& gpu, const HealthQuery& query, std::string_view output) {
  const auto wanted = std::ranges::count(std::string_view(query.option), ',');
  for (std::string_view row : split(output, '\n')) {
    if (std::ranges::count(row, ',') != wanted || trimmed(take_until(row, ',')) != gpu.uuid) continue;
    Cells cells(wanted);
    for (std::string& cell : cells) {
      const std::string_view text = trimmed(take_until(row, ','));
      if (!is_inapplicable(text)) cell = text;
    }
    // A row is one reading, so its first cell shows whether that failed. The fabric's status may itself name an error.
    if (cells.front().starts_with('[')) return fail({.message = "nvidia-smi says: " + cells.front()});
    return cells;
  }
  return fail({.message = "nvidia-smi left out GPU " + std::to_string(gpu.sample.index)});
}

// Returns why some GPU's values could not be read, or nothing.
std::string store_answer(const HealthQuery& query, const ToolResult& result, std::vector<GpuState>& gpus) {
  if (result.kind != ToolResult::Kind::ended) return "nvidia-smi did not answer in time";
  if (query.is_only_in_new_drivers && result.status.code == kInvalidArgument) return "";
  std::string why;
  for (GpuState& gpu : gpus) {
    if (const auto cells = cells_of(gpu, query, result.output)) {
      query.store(*cells, gpu);
    } else {
      why = result.ok() ? cells.error().message : "nvidia-smi says: " + result.first_line();
    }
  }
  return why;
}

}  // namespace

GpuAnswer ask_gpu_health(const platform::Path& sysfs, Tool& tool, std::chrono::seconds limit,
                         const std::stop_token& stop) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  GpuAnswer answer = ask_gpus(tool, limit, stop);
  if (std::error_code ignored; !answer.installed && std::filesystem::exists(sysfs / "module/nvidia", ignored)) {
    answer.unread.emplace_back("could not read the GPUs: nvidia-smi is not on PATH");
  }
  if (answer.gpus.empty()) return answer;
  for (const HealthQuery& query : kHealthQueries) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    const ToolResult result = left.count() > 0 ? tool.run(query_of(query.option), left, stop) : ToolResult();
    const std::string why = store_answer(query, result, answer.gpus);
    if (!why.empty()) answer.unread.push_back(std::string("could not read ") + query.subject + ": " + why);
  }
  return answer;
}

}  // namespace meshci::agent
