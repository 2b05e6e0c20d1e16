#include "server/service/issues/settings.h"

#include <fmt/core.h>

#include "common/core/text.h"

namespace meshci::service {

std::optional<IssueSettings> read_issue_settings(recipes::Fields& project, const std::optional<ForgeSettings>& forge) {
  const yaml::Value* value = project.value("issues");
  const bool is_block = value != nullptr && value->is(yaml::Value::Kind::map);
  if (!is_block && !project.flag("issues").value_or(false)) return std::nullopt;
  if (!forge) {
    project.error("issues", "needs a provider to file them with", "add a `github` or `gitlab` block beside it");
    return std::nullopt;
  }
  IssueSettings settings{.repository = forge->repository};
  if (!is_block) return settings;
  recipes::Fields fields = project.section("issues");
  if (std::string other = matching(fields, "repository", kRepository, "of the form owner/name"); !other.empty())
    settings.repository = std::move(other);
  settings.labels = fields.texts("labels");
  for (const std::string& label : settings.labels) {
    if (trimmed(label).empty() || has(label, ","))
      fields.error("labels", fmt::format("has '{}', which is no label", label), "write a list: [ci, nightly]");
  }
  settings.most_a_night = fields.count("most_a_night", 100).value_or(settings.most_a_night);
  fields.warn_of_unread_keys();
  return settings;
}

}  // namespace meshci::service
