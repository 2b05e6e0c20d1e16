#include "recipes/mesh_block.h"

#include <algorithm>

#include "recipes/fields.h"

namespace meshci::recipes {
namespace {

class SizeReader {
 public:
  SizeReader(Recipe& recipe, Fields section, std::string path)
      : recipe_(recipe), section_(std::move(section)), path_(std::move(path)) {}

  bool has_unknown_size = false;

  // Unset, `none` and anything below 1 all give nothing, as in the framework's loader.
  std::optional<std::int64_t> size(const std::string& key, std::int64_t most = kMaxAxisSize) {
    const Value* value = find(key);
    if (value == nullptr || value->text == "none" || value->text == "None") return std::nullopt;
    if (value->as_integer().value_or(1) < 1) return std::nullopt;
    if (value->text.find("${") == std::string::npos) return section_.integer(key, 1, most);
    has_unknown_size = true;
    section_.warn(ProblemCode::doubtful_value, key, "is known only when the job starts, so the mesh is not checked",
                  "write the number");
    return std::nullopt;
  }

  const Value* find(const std::string& key) {
    const Value* value = section_.value(key);
    if (value != nullptr && value->line > 0) recipe_.lines[path_ + "." + key] = value->line;
    return value;
  }

 private:
  Recipe& recipe_;
  Fields section_;
  std::string path_;
};

}  // namespace

void read_mesh(const Value& config, Recipe& recipe) {
  std::vector<Problem> problems;
  Fields root(&config, "", problems);
  Fields distributed = root.section("distributed");
  SizeReader axes(recipe, distributed, "distributed");
  SizeReader pipeline(recipe, distributed.section("pipeline"), "distributed.pipeline");
  SizeReader batch(recipe, root.section("step_scheduler"), "step_scheduler");

  Mesh mesh;
  mesh.dp = axes.size("dp_size");
  mesh.dp_replicate = axes.size("dp_replicate_size").value_or(1);
  mesh.tp = axes.size("tp_size").value_or(1);
  mesh.cp = axes.size("cp_size").value_or(1);
  mesh.pp = axes.size("pp_size").value_or(1);
  mesh.ep = axes.size("ep_size").value_or(1);
  if (const Value* strategy = axes.find("strategy")) mesh.strategy = strategy->text;
  mesh.has_pipeline_block = config.find("distributed.pipeline") != nullptr;
  mesh.microbatch = pipeline.size("pp_microbatch_size", kMaxBatchSize).value_or(mesh.microbatch);
  mesh.global_batch = batch.size("global_batch_size", kMaxBatchSize).value_or(mesh.global_batch);
  mesh.local_batch = batch.size("local_batch_size", kMaxBatchSize).value_or(mesh.local_batch);

  const bool is_known = !axes.has_unknown_size && !pipeline.has_unknown_size && !batch.has_unknown_size;
  if (is_known && !has_error(problems)) recipe.mesh = mesh;
  std::ranges::move(problems, std::back_inserter(recipe.problems));
}

}  // namespace meshci::recipes
