#include "analysis/triage/rules/rule_file.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/yaml/yaml.h"

namespace meshci::triage {
namespace {

using yaml::Value;

// Thrown inside this file. read_rule_file turns it into an InputError.
struct RuleError {
  int line = 0;
  std::string message;
  std::string fix;
};

constexpr const char* kSeeDocs = "docs/triage-rules.md shows the form";

// `value` is `entry` itself, or an item of its list.
std::string text_of(const Value& entry, const Value& value) {
  if (value.text.empty()) throw RuleError{entry.line, entry.key + " must be text", "put it in quotes"};
  return value.text;
}

std::string text_of(const Value& entry) { return text_of(entry, entry); }

std::vector<std::string> texts_of(const Value& entry) {
  if (!entry.is(Value::Kind::list)) return {text_of(entry)};
  std::vector<std::string> texts;
  texts.reserve(entry.children.size());
  for (const Value& item : entry.children) texts.push_back(text_of(entry, item));
  return texts;
}

bool flag_of(const Value& entry) {
  if (const auto flag = entry.as_flag()) return *flag;
  throw RuleError{entry.line, entry.key + " must be true or false"};
}

template <NamedEnum Enum>
Enum choice_of(const Value& at, std::string_view what, const std::string& name) {
  if (const auto chosen = from_name<Enum>(name)) return *chosen;
  throw RuleError{at.line, fmt::format("there is no {} '{}'", what, name),
                  fmt::format("use one of: {}", fmt::join(names_of(Enum{}), ", "))};
}

const std::vector<Value>& entries_of(const Value& map, std::string_view what) {
  if (!map.is(Value::Kind::map)) throw RuleError{map.line, fmt::format("{} must be a map of keys", what), kSeeDocs};
  for (const Value& entry : map.children) {
    if (entry.replaced_line > 0) throw RuleError{entry.line, entry.key + " is given twice", "keep one"};
  }
  return map.children;
}

AdviceCase read_case(const Value& node) {
  AdviceCase one{.line = node.line};
  for (const Value& entry : entries_of(node, "a case of advice")) {
    if (entry.key == "text") {
      one.text = text_of(entry);
    } else if (entry.key == "if_cause") {
      one.if_cause = text_of(entry);
    } else if (entry.key == "if_log") {
      one.if_log = text_of(entry);
    } else if (entry.key == "retry") {
      one.transient = flag_of(entry);
    } else {
      throw RuleError{entry.line, fmt::format("a case of advice has no key '{}'", entry.key),
                      "use text, if_cause, if_log or retry"};
    }
  }
  if (one.text.empty()) throw RuleError{node.line, "this case of advice has no text", kSeeDocs};
  return one;
}

Advice advice_of(const Value& entry) {
  if (!entry.is(Value::Kind::list)) return {{.text = text_of(entry), .line = entry.line}};
  Advice advice;
  for (const Value& item : entry.children) {
    if (!advice.empty() && advice.back().if_cause.empty() && advice.back().if_log.empty())
      throw RuleError{item.line, "no diagnosis can reach this advice", "put the case without a condition last"};
    advice.push_back(item.is(Value::Kind::map) ? read_case(item)
                                               : AdviceCase{.text = text_of(entry, item), .line = item.line});
  }
  return advice;
}

void read_field(Rule& rule, const Value& entry) {
  const std::string& name = entry.key;
  if (name == "id") {
    rule.id = text_of(entry);
  } else if (name == "role") {
    rule.role = choice_of<Role>(entry, name, text_of(entry));
  } else if (name == "category") {
    rule.category = choice_of<Category>(entry, name, text_of(entry));
  } else if (name == "reach") {
    rule.reach = choice_of<Reach>(entry, name, text_of(entry));
  } else if (name == "pattern") {
    rule.patterns = texts_of(entry);
  } else if (name == "frames") {
    rule.frames = text_of(entry);
  } else if (name == "xid") {
    std::ranges::transform(texts_of(entry), std::back_inserter(rule.xids), [&](const std::string& kind) {
      return choice_of<logs::XidKind>(entry, "kind of Xid", kind);
    });
  } else if (name == "example") {
    rule.examples = texts_of(entry);
  } else if (name == "advice") {
    rule.advice = advice_of(entry);
  } else if (name == "leads_to") {
    rule.leads_to = text_of(entry);
  } else if (name == "fatal") {
    rule.fatal = flag_of(entry);
  } else if (name == "retry") {
    rule.transient = flag_of(entry);
  } else if (name == "speaks_for_all") {
    rule.speaks_for_all = flag_of(entry);
  } else if (name == "sigkill") {
    rule.tells_of_sigkill = flag_of(entry);
  } else {
    throw RuleError{entry.line, fmt::format("a rule has no key '{}'", name),
                    "use id, category, role, pattern, example, advice, reach, frames, xid, fatal, retry, leads_to, "
                    "speaks_for_all or sigkill"};
  }
}

Rule read_rule(const Value& node) {
  Rule rule{.line = node.line};
  for (const Value& entry : entries_of(node, "a rule")) read_field(rule, entry);
  if (rule.role == Role::off) {
    if (rule.id.empty()) throw RuleError{node.line, "`role: off` needs the id of the rule to turn off"};
    return rule;
  }
  if (rule.patterns.empty()) throw RuleError{node.line, "this rule has no pattern", kSeeDocs};
  if (rule.examples.empty())
    throw RuleError{node.line, "this rule has no example", "add `example:` with a line that it is for"};
  const bool needs_category = rule.role == Role::cause || rule.role == Role::symptom || rule.role == Role::waiting ||
                              rule.role == Role::external;
  if (needs_category && node.child("category") == nullptr)
    throw RuleError{node.line, "this rule has no category", kSeeDocs};
  if (rule.category == Category::none)
    throw RuleError{node.line, "no failure has the category none", "use `role: noise`"};
  if (rule.id.empty()) rule.id = rule.patterns.front();
  return rule;
}

void read_rules(const Value& list, std::vector<Rule>& rules) {
  if (!list.is(Value::Kind::list) && !list.is(Value::Kind::null))
    throw RuleError{list.line, "rules must be a list", "begin each with a dash"};
  for (const Value& node : list.children) {
    Rule rule = read_rule(node);
    if (const auto twin = std::ranges::find(rules, rule.id, &Rule::id); twin != rules.end()) {
      throw RuleError{node.line, fmt::format("the rule on line {} is also called '{}'", twin->line, rule.id),
                      "give each its own id"};
    }
    rules.push_back(std::move(rule));
  }
}

RuleFile read_document(const Value& root) {
  RuleFile file;
  if (root.is(Value::Kind::null) || root.is(Value::Kind::list)) {
    read_rules(root, file.rules);
    return file;
  }
  for (const Value& entry : entries_of(root, "a file of rules")) {
    if (entry.key == "rules") {
      read_rules(entry, file.rules);
    } else if (entry.key == "advice") {
      for (const Value& advice : entries_of(entry, "advice"))
        file.advice[choice_of<Category>(advice, "category", advice.key)] = advice_of(advice);
    } else {
      throw RuleError{entry.line, fmt::format("there is no key '{}'", entry.key), "use rules or advice"};
    }
  }
  return file;
}

}  // namespace

Result<RuleFile> read_rule_file(const std::string& yaml, const std::string& name) {
  auto root = yaml::parse(yaml, name);
  if (!root) {
    root.error().fix += "; a pattern is safest in single quotes";
    return fail(root.error());
  }
  try {
    return read_document(*root);
  } catch (const RuleError& error) {
    return fail({name, error.line, error.message, error.fix});
  }
}

}  // namespace meshci::triage
