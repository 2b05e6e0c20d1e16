#pragma once

#include "recipes/recipe_file.h"

namespace meshci::recipes {

// Checks a configuration that has Automodel's keys, and returns its mesh if `has_mesh` and that can be read. It adds to
// the problems, places and inputs of `recipe`, whose stage and mesh_severity must be set.
std::optional<Mesh> check_config(ReadContext& context, const Resolved& resolved, bool has_mesh, Recipe& recipe);

// Warns of keys that nearly spell one that decides the mesh.
void check_torchtitan_keys(const Value& config, Recipe& recipe);

// Only the rules of the project file, which hold in every format.
void check_project_rules(const ReadContext& context, const Value& config, Recipe& recipe);

}  // namespace meshci::recipes
