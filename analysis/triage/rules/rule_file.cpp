#include "analysis/triage/rules/rule_file.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

namespace meshci::triage {
namespace {

// yaml-cpp throws what is wrong with its place. So does this file, and read_rule_file turns both into a value.
struct Refusal : YAML::Exception {
  Refusal(const YAML::Node& at, const std::string& message, std::string remedy)
      : YAML::Exception(at.Mark(), message), fix(std::move(remedy)) {}
  std::string fix;
};

constexpr const char* kSeeDocs = "docs/triage-rules.md shows the form";

std::string text_of(const YAML::Node& key, const YAML::Node& value) {
  if (!value.IsScalar() || value.Scalar().empty())
    throw Refusal(key, key.Scalar() + " must be text", "put it in quotes");
  return value.Scalar();
}

std::vector<std::string> texts_of(const YAML::Node& key, const YAML::Node& value) {
  if (!value.IsSequence()) return {text_of(key, value)};
  std::vector<std::string> texts;
  for (const YAML::Node& item : value) texts.push_back(text_of(key, item));
  return texts;
}

bool flag_of(const YAML::Node& key, const YAML::Node& value) {
  bool flag = false;
  if (!YAML::convert<bool>::decode(value, flag)) throw Refusal(key, key.Scalar() + " must be true or false", "");
  return flag;
}

template <NamedEnum Enum>
Enum choice_of(const YAML::Node& at, std::string_view what, const std::string& name) {
  if (const auto chosen = from_name<Enum>(name)) return *chosen;
  throw Refusal(at, fmt::format("there is no {} '{}'", what, name),
                fmt::format("use one of: {}", fmt::join(names_of(Enum{}), ", ")));
}

template <class Visit>
void for_each_entry(const YAML::Node& map, std::string_view what, Visit visit) {
  if (!map.IsMap()) throw Refusal(map, fmt::format("{} must be a map of keys", what), kSeeDocs);
  std::set<std::string> seen;
  for (const auto& entry : map) {
    const std::string& key = entry.first.Scalar();
    if (!seen.insert(key).second) throw Refusal(entry.first, fmt::format("{} is given twice", key), "keep one");
    visit(entry.first, entry.second);
  }
}

void read_field(Rule& rule, const YAML::Node& key, const YAML::Node& value) {
  const std::string& name = key.Scalar();
  if (name == "id") {
    rule.id = text_of(key, value);
  } else if (name == "role") {
    rule.role = choice_of<Role>(key, name, text_of(key, value));
  } else if (name == "category") {
    rule.category = choice_of<Category>(key, name, text_of(key, value));
  } else if (name == "reach") {
    rule.reach = choice_of<Reach>(key, name, text_of(key, value));
  } else if (name == "pattern") {
    rule.patterns = texts_of(key, value);
  } else if (name == "frames") {
    rule.frames = text_of(key, value);
  } else if (name == "example") {
    rule.examples = texts_of(key, value);
  } else if (name == "advice") {
    rule.advice = text_of(key, value);
  } else if (name == "fatal") {
    rule.fatal = flag_of(key, value);
  } else if (name == "retry") {
    rule.transient = flag_of(key, value);
  } else if (name == "speaks_for_all") {
    rule.speaks_for_all = flag_of(key, value);
  } else if (name == "sigkill") {
    rule.tells_of_sigkill = flag_of(key, value);
  } else {
    throw Refusal(
        key, fmt::format("a rule has no key '{}'", name),
        "use id, category, role, pattern, example, advice, reach, frames, fatal, retry, speaks_for_all or sigkill");
  }
}

Rule read_rule(const YAML::Node& node) {
  Rule rule{.line = node.Mark().line + 1};
  for_each_entry(node, "a rule", [&](const YAML::Node& key, const YAML::Node& value) { read_field(rule, key, value); });
  if (rule.role == Role::off) {
    if (rule.id.empty()) throw Refusal(node, "`role: off` needs the id of the rule to turn off", "");
    return rule;
  }
  if (rule.patterns.empty()) throw Refusal(node, "this rule has no pattern", kSeeDocs);
  if (rule.examples.empty())
    throw Refusal(node, "this rule has no example", "add `example:` with a line that it is for");
  const bool needs_category = rule.role == Role::cause || rule.role == Role::symptom || rule.role == Role::verdict;
  if (needs_category && !node["category"]) throw Refusal(node, "this rule has no category", kSeeDocs);
  if (rule.category == Category::none) throw Refusal(node, "no failure has the category none", "use `role: noise`");
  if (rule.id.empty()) rule.id = rule.patterns.front();
  return rule;
}

void read_rules(const YAML::Node& key, const YAML::Node& list, std::vector<Rule>& rules) {
  if (!list.IsSequence() && !list.IsNull()) throw Refusal(key, "rules must be a list", "begin each with a dash");
  for (const YAML::Node& node : list) {
    Rule rule = read_rule(node);
    if (const auto twin = std::ranges::find(rules, rule.id, &Rule::id); twin != rules.end()) {
      throw Refusal(node, fmt::format("the rule on line {} is also called '{}'", twin->line, rule.id),
                    "give each its own id");
    }
    rules.push_back(std::move(rule));
  }
}

RuleFile read_document(const YAML::Node& root) {
  RuleFile file;
  if (root.IsNull()) return file;
  if (root.IsSequence()) {
    read_rules(root, root, file.rules);
    return file;
  }
  for_each_entry(root, "a file of rules", [&](const YAML::Node& key, const YAML::Node& value) {
    if (key.Scalar() == "rules") return read_rules(key, value, file.rules);
    if (key.Scalar() != "advice")
      throw Refusal(key, fmt::format("there is no key '{}'", key.Scalar()), "use rules or advice");
    for_each_entry(value, "advice", [&](const YAML::Node& category, const YAML::Node& advice) {
      file.advice[choice_of<Category>(category, "category", category.Scalar())] = text_of(category, advice);
    });
  });
  return file;
}

}  // namespace

Result<RuleFile> read_rule_file(const std::string& yaml, const std::string& name) {
  try {
    std::string text = yaml;
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');  // yaml-cpp would read one line.
    const std::vector<YAML::Node> documents = YAML::LoadAll(text);
    if (documents.size() > 1 && !documents[1].IsNull()) {
      throw Refusal(documents[1], "a second document begins here", "remove the `---` before it");
    }
    return documents.empty() ? RuleFile{} : read_document(documents.front());
  } catch (const Refusal& refusal) {
    return fail({name, refusal.mark.line + 1, refusal.msg, refusal.fix});
  } catch (const YAML::Exception& error) {
    return fail({name, error.mark.line + 1, "this is not YAML: " + error.msg, "put each pattern in single quotes"});
  }
}

}  // namespace meshci::triage
