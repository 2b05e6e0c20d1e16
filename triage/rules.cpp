#include "triage/rules.h"

#include <algorithm>
#include <stdexcept>

#include <re2/set.h>
#include <yaml-cpp/yaml.h>

namespace meshci::triage {
namespace {

constexpr const char* kBuiltInRules =
#include "rules.inc"
    ;

}  // namespace

struct RuleBook::Matcher {
  // As Latin-1, so that a pattern's `.` also matches bytes that are not UTF-8.
  RE2::Set patterns{RE2::Options(RE2::Latin1), RE2::UNANCHORED};
};

const RuleBook& RuleBook::built_in() {
  static const RuleBook book(kBuiltInRules);
  return book;
}

// Only the built-in text comes here, so a fault in it is a bug, which the tests find.
RuleBook::RuleBook(const std::string& yaml) : matcher_(std::make_unique<Matcher>()) {
  const YAML::Node root = YAML::Load(yaml);
  for (const auto& entry : root["advice"]) {
    advice_[from_name<Category>(entry.first.Scalar()).value()] = entry.second.Scalar();
  }
  for (const YAML::Node& entry : root["rules"]) {
    Rule rule{.role = from_name<Role>(entry["role"].Scalar()).value(),
              .category = from_name<Category>(entry["category"].as<std::string>("unknown")).value(),
              .pattern = entry["pattern"].Scalar(),
              .example = entry["example"].Scalar(),
              .blames_named = entry["blames"].as<std::string>("") == "named",
              .tells_of_sigkill = entry["sigkill"].as<bool>(false)};
    rule.advice = entry["advice"].as<std::string>(advice_for(rule.category));
    if (std::string error; matcher_->patterns.Add(rule.pattern, &error) < 0) throw std::logic_error(error);
    rules_.push_back(std::move(rule));
  }
  if (!matcher_->patterns.Compile()) throw std::logic_error("the triage rules are too large to compile");
}

RuleBook::~RuleBook() = default;

const Rule* RuleBook::match(std::string_view text) const {
  std::vector<int> matched;
  if (!matcher_->patterns.Match({text.data(), text.size()}, &matched)) return nullptr;
  return &rules_[std::ranges::min(matched)];
}

}  // namespace meshci::triage
