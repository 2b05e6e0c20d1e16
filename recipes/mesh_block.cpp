#include <algorithm>

#include <fmt/core.h>

#include "common/core/text.h"
#include "recipes/blocks.h"
#include "recipes/fields.h"

namespace meshci::recipes {
namespace {

// Reads sizes by their dotted keys, and notes where each was written.
class SizeReader {
 public:
  SizeReader(const Resolved& resolved, Places& places) : resolved_(resolved), places_(places) {}

  // Unset, `none` and anything below 1 all give nothing, as in the frameworks' loaders.
  std::optional<std::int64_t> size(const std::string& path, const std::string& key, std::int64_t most = kMaxAxisSize) {
    const Value* value = find(path, key);
    if (value == nullptr || value->is_none() || value->as_integer().value_or(1) < 1) return std::nullopt;
    if (value->text.find('$') == std::string::npos) return section(path).integer(key, 1, most);
    has_unknown_size_ = true;
    section(path).warn(ProblemCode::doubtful_value, key,
                       "is known only when the job starts, so the mesh is not checked", "write the number");
    return std::nullopt;
  }

  const Value* find(const std::string& path, const std::string& key) {
    const std::string dotted = path + "." + key;
    const Value* value = section(path).value(key);
    if (value != nullptr && value->line > 0) places_.lines[dotted] = value->line;
    const Override* source = resolved_.source_of(dotted);
    if (source != nullptr && !source->spelling.empty()) places_.spellings[dotted] = source->spelling;
    return value;
  }

  Fields& section(const std::string& path) {
    if (const auto found = sections_.find(path); found != sections_.end()) return found->second;
    const std::size_t dot = path.rfind('.');
    Fields& parent = dot == std::string::npos ? root_ : section(path.substr(0, dot));
    const std::string key = path.substr(dot + 1);
    const Value* value = parent.value(key);
    return sections_
        .emplace(path, value != nullptr && value->is_none() ? Fields(nullptr, path, problems_) : parent.section(key))
        .first->second;
  }

  std::optional<Mesh> finish(Mesh mesh, std::vector<Problem>& problems) {
    const bool is_known = !has_unknown_size_ && !has_error(problems_);
    std::ranges::move(problems_, std::back_inserter(problems));
    return is_known ? std::optional(std::move(mesh)) : std::nullopt;
  }

 private:
  const Resolved& resolved_;
  Places& places_;
  std::vector<Problem> problems_;
  Fields root_{&resolved_.config, "", problems_};
  std::map<std::string, Fields> sections_;
  bool has_unknown_size_ = false;
};

void read_global_batch(SizeReader& read, const char* key, Mesh& mesh) {
  const auto size = read.size("training", key, kMaxBatchSize);
  mesh.has_global_batch = size.has_value();
  mesh.global_batch = size.value_or(mesh.global_batch);
}

void read_samples(SizeReader& read, Mesh& mesh) {
  mesh.microbatch = read.size("parallelism", "pipeline_parallel_microbatch_size", kMaxBatchSize).value_or(1);
  mesh.local_batch = read.size("training", "local_batch_size", kMaxBatchSize).value_or(8);
  read_global_batch(read, "global_batch_size", mesh);
}

void read_tokens(SizeReader& read, bool takes_flags, Mesh& mesh) {
  if (mesh.pp > 1) {
    const std::int64_t most = kMaxBatchSize / *mesh.microbatch_tokens;
    mesh.local_batch = read.size("parallelism", "num_pp_microbatches", most).value_or(1);
  }
  read_global_batch(read, "num_tokens_per_train_step", mesh);
  const Value* splits = read.find("parallelism", "enable_sequence_parallel");
  // Until release 0.4 each of context parallelism's ranks had two pieces, from the head and from the tail.
  mesh.sequence_shards = (splits == nullptr || splits->as_flag().value_or(true) ? mesh.tp : 1) * mesh.cp *
                         (takes_flags && mesh.cp > 1 ? 2 : 1);
}

}  // namespace

std::optional<Mesh> read_mesh(const MeshRules& rules, const Resolved& resolved, Places& places,
                              std::vector<Problem>& problems) {
  SizeReader read(resolved, places);
  Mesh mesh{.rules = rules};
  mesh.dp = read.size("distributed", "dp_size");
  mesh.dp_replicate = read.size("distributed", "dp_replicate_size").value_or(1);
  mesh.tp = read.size("distributed", "tp_size").value_or(1);
  mesh.cp = read.size("distributed", "cp_size").value_or(1);
  mesh.pp = read.size("distributed", "pp_size").value_or(1);
  mesh.ep = read.size("distributed", "ep_size").value_or(1);
  if (const Value* strategy = read.find("distributed", "strategy")) mesh.strategy = lower_case(strategy->text);
  mesh.has_pipeline_block = resolved.config.find("distributed.pipeline") != nullptr;
  mesh.microbatch = read.size("distributed.pipeline", "pp_microbatch_size", kMaxBatchSize).value_or(mesh.microbatch);
  mesh.global_batch = read.size("step_scheduler", "global_batch_size", kMaxBatchSize).value_or(mesh.global_batch);
  mesh.local_batch = read.size("step_scheduler", "local_batch_size", kMaxBatchSize).value_or(mesh.local_batch);
  return read.finish(std::move(mesh), problems);
}

std::optional<Mesh> read_torchtitan_mesh(const MeshRules& rules, const Resolved& resolved, bool takes_flags,
                                         Places& places, std::vector<Problem>& problems) {
  SizeReader read(resolved, places);
  Mesh mesh{.rules = rules};
  mesh.dp_replicate = read.size("parallelism", "data_parallel_replicate_degree").value_or(1);
  if (const auto shard = read.size("parallelism", "data_parallel_shard_degree", kMaxAxisSize / mesh.dp_replicate))
    mesh.dp = *shard * mesh.dp_replicate;
  mesh.tp = read.size("parallelism", "tensor_parallel_degree").value_or(1);
  mesh.cp = read.size("parallelism", "context_parallel_degree").value_or(1);
  mesh.pp = read.size("parallelism", "pipeline_parallel_degree").value_or(1);
  mesh.ep = read.size("parallelism", "expert_parallel_degree").value_or(1);
  mesh.etp = read.size("parallelism", "expert_tensor_parallel_degree").value_or(1);
  mesh.microbatch_tokens = read.size("training", "num_tokens_per_microbatch_per_dp_rank", kMaxBatchSize);
  mesh.microbatch_tokens ? read_tokens(read, takes_flags, mesh) : read_samples(read, mesh);

  // An interleaved schedule has two stages on each rank.
  const Value* schedule = read.find("parallelism", "pipeline_parallel_schedule");
  const std::int64_t stages = mesh.pp * (schedule != nullptr && schedule->text.starts_with("Interleaved") ? 2 : 1);
  if (mesh.pp > 1 && mesh.local_batch / mesh.microbatch < stages) {
    const auto [section, key] = mesh.microbatch_tokens ? std::pair("parallelism", "num_pp_microbatches")
                                                       : std::pair("training", "local_batch_size");
    read.section(section).warn(ProblemCode::too_few_microbatches, key,
                               fmt::format("gives {} microbatches for {} pipeline stages, which has hung runs",
                                           mesh.local_batch / mesh.microbatch, stages),
                               fmt::format("set {}.{} to {}", section, key, stages * mesh.microbatch));
  }
  return read.finish(std::move(mesh), problems);
}

}  // namespace meshci::recipes
