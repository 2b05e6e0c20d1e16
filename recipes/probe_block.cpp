#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include "common/core/probe_flags.h"
#include "common/core/text.h"
#include "recipes/blocks.h"

namespace meshci::recipes {
namespace {

using Kind = Value::Kind;

// Only a warning, since a job may find another version of meshci-probe.
void check_key(Fields& ci, const std::string& name, const std::string& written) {
  const std::string key = replace_all(written, "-", "_");
  std::set<std::string> keys;
  for (const std::string& flag : flags_of_probe(name)) keys.insert(replace_all(flag, "-", "_"));
  if (keys.empty() || keys.contains(key)) return;
  const auto likely = nearest(key, keys);
  ci.warn(ProblemCode::unread_key, "probe", fmt::format("has the key '{}', which {} will refuse", written, name),
          likely ? fmt::format("did you mean {}?", *likely) : fmt::format("see `meshci-probe {} --help`", name));
}

void check_name(Fields& ci, const std::string& name) {
  if (std::ranges::count(kProbes, name) > 0) return;
  if (const std::size_t space = name.find(' '); space != std::string::npos) {
    return ci.error(
        "probe", fmt::format("is '{}', but takes a probe's name and not a command line", name),
        fmt::format("give the flags as keys, like `probe: {{name: {}, timeout: 60}}`", name.substr(0, space)));
  }
  const auto likely = nearest(name, {kProbes.begin(), kProbes.end()});
  ci.error("probe", name.empty() ? "has no name" : fmt::format("names '{}', which is not a probe", name),
           likely ? fmt::format("did you mean {}?", *likely) : fmt::format("name one of {}", fmt::join(kProbes, ", ")));
}

// The flag for one key, with a space before it.
std::string flag_of(Fields& ci, const std::string& name, const Value& entry) {
  static const RE2 flag_name("[a-z][a-z0-9_-]*");
  if (!RE2::FullMatch(entry.key, flag_name)) {
    ci.error("probe", fmt::format("has the key '{}', which cannot be a flag", entry.key),
             "write --budget-gib 8 as `budget_gib: 8`");
    return "";
  }
  if (!entry.is(Kind::scalar)) {
    ci.error("probe", fmt::format("has {} for {}, which takes one value", entry.describe(), entry.key),
             fmt::format("write `{}: VALUE`, or `true` for a flag that takes none", entry.key));
    return "";
  }
  check_key(ci, name, entry.key);
  std::string flag = " --" + entry.key;
  std::ranges::replace(flag, '_', '-');
  if (const auto state = entry.as_flag(); state && !entry.quoted && !entry.as_integer())
    return *state ? flag : flag + "=false";
  return flag + "=" + shell_word(entry.text);
}

std::string command_of(Fields& ci, const Value& probe) {
  const Value* named = probe.child("name");
  const std::string& name = named == nullptr ? probe.text : named->text;
  check_name(ci, name);
  std::string command = fmt::format("meshci-probe {} --json", shell_word(name));
  if ((name == "train" || name == "memory") && probe.child("config") == nullptr) command += " --config {config}";
  if (!probe.is(Kind::map)) return command;
  for (const Value& entry : probe.children) {
    if (entry.key != "name" && entry.key != "json") command += flag_of(ci, name, entry);
  }
  return command;
}

}  // namespace

std::string probe_command(Fields& ci) {
  const Value& block = *ci.value("probe");
  if (!block.is(Kind::list)) return command_of(ci, block);
  if (block.children.empty()) ci.error("probe", "is an empty list", "name a probe, or remove it");
  std::vector<std::string> commands;
  commands.reserve(block.children.size());
  for (const Value& probe : block.children) commands.push_back(command_of(ci, probe));
  return fmt::format("{}", fmt::join(commands, " && "));
}

}  // namespace meshci::recipes
