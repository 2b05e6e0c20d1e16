#include "analysis/regression/contrast.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace meshci::regression {
namespace {

using Table = std::map<std::string, std::string>;

// What has changed comes before what was only added or removed.
void add_differences(Area area, const Table& before, const Table& after, std::vector<Difference>& found) {
  std::map<std::string, Difference> all;
  for (const auto& [name, value] : before) all[name].before = value;
  for (const auto& [name, value] : after) all[name].after = value;
  for (const bool in_both : {true, false}) {
    for (const auto& [name, one] : all) {
      if (one.before != one.after && (one.before && one.after) == in_both) {
        found.push_back({area, name, one.before, one.after});
      }
    }
  }
}

Table one_value(const char* name, const std::string& value) { return value.empty() ? Table() : Table{{name, value}}; }

Table hosts_of(const RunContext& context) {
  const std::set<std::string> hosts(context.hosts.begin(), context.hosts.end());
  return one_value("hosts", fmt::format("{}", fmt::join(hosts, ",")));
}

}  // namespace

Contrast contrast_of(const RunContext& before, const RunContext& after) {
  Contrast contrast{.since = before.where,
                    .same_commit = !before.dirty && !after.dirty && before.where.commit == after.where.commit,
                    .new_commit = before.where.commit != after.where.commit,
                    .recipe_changed = before.settings != after.settings};
  std::vector<Difference>& found = contrast.differences;
  if (before.environment && after.environment) {
    const auto& [was, is] = std::tie(*before.environment, *after.environment);
    // A version that one record lacks is unknown, not removed. A record's packages are known only if its Python is.
    contrast.packages_known = was.versions.contains("python") == is.versions.contains("python");
    if (contrast.packages_known) add_differences(Area::package, was.packages, is.packages, found);
    add_differences(Area::version, was.versions, is.versions, found);
    // A job that died before its Python started has the system's CUDA and NCCL, and not PyTorch's.
    std::erase_if(found, [&](const Difference& one) {
      const bool is_pythons = one.name == "cuda" || one.name == "nccl";
      return one.area == Area::version && (!one.before || !one.after || (is_pythons && !contrast.packages_known));
    });
  }
  add_differences(Area::image, one_value("image", before.image), one_value("image", after.image), found);
  add_differences(Area::setting, before.settings, after.settings, found);
  add_differences(Area::hosts, hosts_of(before), hosts_of(after), found);
  return contrast;
}

}  // namespace meshci::regression
