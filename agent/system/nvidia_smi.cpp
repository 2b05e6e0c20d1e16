#include "agent/system/nvidia_smi.h"

#include <algorithm>
#include <condition_variable>

#include "common/core/text.h"

namespace meshci::agent {
namespace {

// The name is last, since it alone could hold a comma.
constexpr const char* kQuery =
    "--query-gpu=index,uuid,pci.bus_id,driver_version,memory.total,memory.used,utilization.gpu,temperature.gpu,"
    "ecc.errors.corrected.volatile.total,ecc.errors.uncorrected.volatile.total,name";
constexpr std::size_t kFields = 11;
constexpr double kMibPerGib = 1024;

std::optional<double> number_in(std::string_view field, double unit = 1) {
  const auto number = parse_number<std::int64_t>(trimmed(field));
  return number ? std::optional(static_cast<double>(*number) / unit) : std::nullopt;
}

std::string text_in(std::string_view field) {
  field = trimmed(field);
  return std::string(field.starts_with('[') ? "" : field);
}

// Returns what stands in place of a GPU's count of uncorrectable errors, if that could not be read.
std::optional<std::string> ecc_note_in(std::string_view line) {
  const std::vector<std::string_view> fields = split(line, ',');
  const std::string_view count = fields.size() < kFields ? "" : trimmed(fields[9]);
  return count.starts_with('[') && !is_inapplicable(count) ? std::optional<std::string>(count) : std::nullopt;
}

}  // namespace

platform::Command query_of(const char* option) {
  return {.argv = {"nvidia-smi", option, "--format=csv,noheader,nounits"}};
}

bool is_inapplicable(std::string_view cell) {
  return cell == "N/A" || cell == "[N/A]" || cell == "Not Supported" || cell == "[Not Supported]";
}

std::vector<GpuState> parse_gpus(std::string_view output) {
  std::vector<GpuState> gpus;
  for (const std::string_view line : split(output, '\n')) {
    const std::vector<std::string_view> fields = split(line, ',');
    const auto index = fields.size() < kFields ? std::nullopt : parse_number<int>(trimmed(fields[0]));
    if (!index) continue;
    gpus.push_back({.sample = {*index, number_in(fields[5], kMibPerGib), number_in(fields[6]), number_in(fields[7])},
                    .uuid = text_in(fields[1]),
                    .name = text_in({fields[10].begin(), line.end()}),
                    .bus_id = text_in(fields[2]),
                    .driver_version = text_in(fields[3]),
                    .capacity_gib = number_in(fields[4], kMibPerGib),
                    .corrected_errors = parse_number<std::int64_t>(trimmed(fields[8])),
                    .uncorrectable_errors = parse_number<std::int64_t>(trimmed(fields[9]))});
  }
  return gpus;
}

GpuAnswer ask_gpus(Tool& tool, std::chrono::seconds limit, const std::stop_token& stop) {
  const ToolResult result = tool.run(query_of(kQuery), limit, stop);
  if (result.kind == ToolResult::Kind::missing) return {};
  if (result.kind == ToolResult::Kind::hung) {
    return {.installed = true, .error = "nvidia-smi did not answer in " + to_short_text(limit)};
  }
  GpuAnswer answer{.installed = true, .gpus = parse_gpus(result.output)};
  for (const std::string_view line : split(result.output, '\n')) {
    if (const auto note = ecc_note_in(line)) answer.unread = {"could not read ECC errors: nvidia-smi says: " + *note};
    const bool is_error_line = !trimmed(line).empty() && parse_gpus(line).empty();
    // nvidia-smi may exit 0 although a GPU is in one of these states.
    const bool is_broken = has(line, "GPU is lost") || has(line, "GPU requires reset");
    if (!is_broken && (result.ok() || !is_error_line)) continue;
    answer.error = "nvidia-smi says: " + std::string(trimmed(line).substr(0, 200));
    return answer;
  }
  if (!result.ok()) answer.error = "nvidia-smi failed, and did not say why";
  return answer;
}

std::map<int, double> ask_memory_utilization(Tool& tool, std::chrono::seconds limit, const std::stop_token& stop) {
  const ToolResult result = tool.run(query_of("--query-gpu=index,utilization.memory"), limit, stop);
  std::map<int, double> by_index;
  for (const std::string_view line : split(result.output, '\n')) {
    const std::vector<std::string_view> fields = split(line, ',');
    const auto index = fields.size() == 2 ? parse_number<int>(trimmed(fields[0])) : std::nullopt;
    if (const auto percent = index ? number_in(fields[1]) : std::nullopt) by_index[*index] = *percent;
  }
  return by_index;
}

std::vector<GpuSample> visible_samples(const std::vector<GpuState>& gpus, const std::optional<std::string>& visible) {
  std::vector<GpuSample> samples;
  if (!visible) {
    std::ranges::transform(gpus, std::back_inserter(samples), &GpuState::sample);
    return samples;
  }
  for (const std::string_view entry : split(*visible, ',')) {
    const auto found = std::ranges::find_if(gpus, [&](const GpuState& gpu) {
      return entry.starts_with("GPU-") ? gpu.uuid.starts_with(entry)
                                       : parse_number<int>(trimmed(entry)) == gpu.sample.index;
    });
    if (found != gpus.end()) samples.push_back(found->sample);
  }
  return samples;
}

struct GpuWatch::Shared {
  std::mutex mutex;
  std::condition_variable_any changed;
  bool requested = false;
  std::optional<GpuAnswer> answer;

  void serve(const Ask& ask, const std::stop_token& stop) {
    Tool tool;
    std::unique_lock lock(mutex);
    while (changed.wait(lock, stop, [&] { return requested; }) && !stop.stop_requested()) {
      requested = false;
      lock.unlock();
      GpuAnswer latest = ask(tool, stop);
      lock.lock();
      answer = std::move(latest);
    }
  }
};

GpuWatch::GpuWatch(Ask ask)
    : shared_(std::make_shared<Shared>()),
      thread_([shared = shared_, ask = std::move(ask)](const std::stop_token& stop) { shared->serve(ask, stop); }) {}

void GpuWatch::request() {
  const std::lock_guard lock(shared_->mutex);
  shared_->requested = true;
  shared_->changed.notify_all();
}

std::optional<GpuAnswer> GpuWatch::take() {
  const std::lock_guard lock(shared_->mutex);
  return std::exchange(shared_->answer, std::nullopt);
}

}  // namespace meshci::agent
