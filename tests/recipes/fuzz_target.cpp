#include "tests/recipes/fuzz_target.h"

#include <cassert>
#include <set>

#include "common/yaml/yaml.h"
#include "recipes/declare_nodes.h"
#include "recipes/resolution.h"
#include "recipes/scope.h"
#include "scheduler/policy/planner.h"
#include "tests/scratch.h"

namespace meshci::recipes {
namespace {

void check_round_trip(const std::string& text) {
  const auto value = yaml::parse(text, "f");
  if (!value || !value->is(Value::Kind::map)) return;
  // The first writing may add quotes.
  const std::string written = yaml::emit(yaml::parse(yaml::emit(*value), "f").value());
  assert(yaml::emit(yaml::parse(written, "f").value()) == written);
  if (const auto edited = with_nodes(text, 3)) assert(yaml::parse(*edited, "f")->find("ci.nodes")->text == "3");
}

void check_plan(const Project& project, const std::string& path) {
  auto contents = read_scope(project, "nightly");
  if (!contents) return;
  std::set<std::string> names;
  for (const PlannedJob& job : policy::make_plan("p", "nightly", std::move(*contents), project.clusters).jobs) {
    assert(names.insert(job.name).second && job.nodes >= 1 && job.gpus_per_node >= 1);
    for (const Problem& problem : job.problems) assert(problem.line >= 1 && !problem.fix.empty());
  }
  (void)resolve(project, path, "nightly", std::nullopt, Time());
}

void check(const std::string& text) {
  static const Scratch tree;
  tree.write("tests/ci_tests/configs/f/nightly_recipes.yml", "examples_dir: .\nconfigs: [a.yaml]");
  tree.write("pkg/__init__.py", "from .a import b\nclass C: ...\n");
  tree.write("examples/a.yaml", text);
  tree.write("examples/a.toml", text);
  check_round_trip(text);
  (void)load_project(tree.path(), tree / "examples/a.yaml");
  for (const Format& format : formats()) {
    check_plan({.format = &format,
                .tree = tree.path(),
                .scopes = {{"nightly", {.patterns = {"examples/a.*"}}}},
                .clusters = {{.name = "a", .nodes = 64, .gpus_per_node = 8, .is_default = true},
                             {.name = "b", .gpus_per_node = 3}}},
               "examples/a.yaml");
  }
}

}  // namespace
}  // namespace meshci::recipes

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  meshci::recipes::check({reinterpret_cast<const char*>(data), size});
  return 0;
}
