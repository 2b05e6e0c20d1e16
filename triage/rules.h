#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/diagnosis.h"
#include "core/names.h"

namespace meshci::triage {

// rules.yaml says what each field means.
enum class Role { cause, symptom, noise };
constexpr auto names_of(Role) { return name_list("cause", "symptom", "noise"); }

struct Rule {
  Role role = Role::cause;
  Category category = Category::unknown;
  std::string pattern;
  std::string example;
  std::string advice;
  bool blames_named = false;
  bool tells_of_sigkill = false;
};

class RuleBook {
 public:
  static const RuleBook& built_in();

  RuleBook(const RuleBook&) = delete;
  RuleBook& operator=(const RuleBook&) = delete;
  ~RuleBook();

  // The first rule that matches, or null. It takes one pass over the text, however many rules there are.
  const Rule* match(std::string_view text) const;

  const std::vector<Rule>& rules() const { return rules_; }
  const std::string& advice_for(Category category) const { return advice_.at(category); }

 private:
  explicit RuleBook(const std::string& yaml);

  struct Matcher;
  std::unique_ptr<Matcher> matcher_;
  std::vector<Rule> rules_;
  std::map<Category, std::string> advice_;
};

}  // namespace meshci::triage
