#pragma once

// The form of a file of rules. docs/triage-rules.md says what each field means.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/triage/rules/advice.h"
#include "common/core/diagnosis.h"
#include "common/core/error.h"
#include "common/core/names.h"
#include "common/logs/xid.h"

namespace meshci::triage {

// `external` is an ending that came from Slurm, the kernel, meshci or a person. Rule files call it "verdict".
enum class Role { cause, vague, symptom, waiting, external, exit, teardown, success, noise, off };
constexpr auto names_of(Role) {
  return name_list("cause", "vague", "symptom", "waiting", "verdict", "exit", "teardown", "success", "noise", "off");
}

// Which lines a rule is tried on.
enum class Reach { any_line, errors };
constexpr auto names_of(Reach) { return name_list("any_line", "errors"); }

struct Rule {
  std::string id;
  Role role = Role::cause;
  Category category = Category::unknown;
  Reach reach = Reach::any_line;
  std::vector<std::string> patterns;
  std::string frames;
  std::vector<logs::XidKind> xids;  // If there are any, the line must hold an Xid of one of these kinds.
  std::vector<std::string> examples;
  Advice advice;
  std::string leads_to;  // A pattern for the errors that follow from this line.
  bool fatal = false;
  bool speaks_for_all = false;
  bool tells_of_sigkill = false;
  std::optional<bool> transient;
  int line = 0;
  bool is_projects = false;

  // Otherwise a line that calls itself a warning, or information, is passed over.
  bool holds_at_any_level() const {
    return fatal || is_projects || role == Role::external || role == Role::teardown || role == Role::exit ||
           role == Role::waiting;
  }
};

struct RuleFile {
  std::map<Category, Advice> advice;
  std::vector<Rule> rules;
};

// `name` is the file's name in errors.
Result<RuleFile> read_rule_file(const std::string& yaml, const std::string& name);

}  // namespace meshci::triage
