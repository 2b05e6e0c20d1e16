#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/core/expectation.h"
#include "common/core/mesh.h"
#include "common/core/names.h"
#include "common/core/problem.h"

namespace meshci {

using Variables = std::map<std::string, std::string>;

enum class Launcher { ranks, node, torchrun };
constexpr auto names_of(Launcher) { return name_list("ranks", "node", "torchrun"); }

// The resolved recipe of a phase that follows the first in the same allocation.
struct PhaseConfig {
  std::string variable;  // Holds its path in the job.
  std::string config;
  std::vector<std::string> templated_keys;
};

// What a job runs.
struct Work {
  std::string command;
  Launcher launcher = Launcher::ranks;
  Variables variables;
  std::string config;                       // The resolved recipe, as YAML.
  std::vector<std::string> templated_keys;  // Dotted keys of `config` whose {VARIABLE}s are filled in at the start.
  Variables templated_variables;            // Also filled in at the start. `variables` takes precedence.
  std::vector<PhaseConfig> later_configs;
  std::string python;                          // Its folder comes first on PATH. Absolute, or relative to the tree.
  std::map<std::string, std::string> modules;  // Python files by name, for $MESHCI_ATTEMPT_DIR/python.
  std::vector<std::string> dump_folders;       // In its output folder, where it sends the flight recorder's dumps.
  std::string triage_rules;                    // The text of the project's own rule file.
  std::vector<std::string> step_patterns;      // The project's own forms of step line.
  Expectation expectation;
  bool record = true;  // ci.record: whether its Python processes are recorded from inside.
};

// How long a job may show no progress. What its recipe leaves unset comes from its history.
struct StallTimeouts {
  std::optional<std::chrono::seconds> stall;
  std::optional<std::chrono::seconds> startup;  // Before its first step.
};

struct MatrixValue {
  std::string axis;
  std::string value;
};
using MatrixCell = std::vector<MatrixValue>;

// "optimizer=adamw,ep_size=2", which is how a cell's variant ends.
std::string to_text(const MatrixCell& cell);

// Where a recipe's settings were written, for problems to point at. Both are by dotted key.
struct Places {
  std::map<std::string, int> lines;
  std::map<std::string, std::string> spellings;  // What to edit, where editing the key itself would change nothing.
};

// A run that follows the first on the same ranks.
struct LaterPhase {
  std::string name;
  Mesh mesh;
  Places places;
};

// One recipe, or one variant of it, in the same terms whichever format it was written in.
struct Recipe {
  std::string path;  // Relative to the tree.
  std::optional<std::string> variant;
  std::string name;  // Replaces the file's stem and the variant. A part before a slash is used only on a collision.
  MatrixCell matrix;
  bool needs_base = false;  // It waits for the nearest earlier recipe that needs no base.
  std::string quarantine;   // Why its authors have turned it off, if they have.
  std::string stage;
  std::string owner;

  std::optional<int> nodes;
  std::optional<int> ranks_per_node;
  std::optional<int> world;  // A number of ranks, given in place of `nodes`.
  // The node size that `nodes` assumes. Smaller nodes are multiplied to give the same number of ranks.
  std::optional<int> nominal_ranks_per_node;
  std::optional<int> segment;  // Each run of this many nodes must share an NVLink domain.
  std::string cluster_tag;
  std::chrono::seconds time_limit = std::chrono::minutes(10);
  StallTimeouts timeouts;
  bool allow_failure = false;
  Work work;
  std::string command_across_nodes;  // Set if work.command can use only one node.

  std::optional<Mesh> mesh;
  // A warning where the start-up rules are not known to hold for this kind of recipe.
  Severity mesh_severity = Severity::error;
  bool has_phases = false;
  std::vector<LaterPhase> later_phases;  // Those whose mesh is known.

  Places places;
  std::vector<Problem> problems;  // Those found while reading.
  std::set<std::string> inputs;   // The files besides `path` that were read or looked for, relative to the tree.
};

// How the reason for leaving out a recipe with a known issue begins.
constexpr const char* kKnownIssue = "known issue ";

struct SkippedRecipe {
  std::string recipe;
  std::string reason;
  std::optional<std::string> variant;
  bool is_unplaced = false;  // Nobody has turned it off, and no cluster can take it.

  bool is_known_issue() const { return reason.starts_with(kKnownIssue); }
};

// What a scope holds.
struct ScopeContents {
  std::vector<Recipe> recipes;
  std::vector<SkippedRecipe> skipped;
};

}  // namespace meshci
