#include "recipes/scope.h"

#include "recipes/automodel.h"
#include "recipes/native.h"

namespace meshci::recipes {

Result<ScopeContents> read_scope(const Project& project, const std::string& scope) {
  const bool is_native = project.format == Format::native;
  const auto context = is_native ? native_context(project, scope) : automodel_context(project.tree, scope);
  if (!context) return fail(context.error());
  if (!context->known_phases.contains(scope)) return fail(no_such(project, "scope", scope, context->known_phases));
  return is_native ? read_native_scope(project, *context) : read_automodel_scope(*context);
}

}  // namespace meshci::recipes
