#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/triage/rules/literal_prefilter.h"
#include "analysis/triage/rules/rule_file.h"
#include "common/logs/steps.h"

namespace meshci::triage {

struct Match {
  const Rule* rule = nullptr;
  std::string_view text;                           // The part of the line that the pattern covers.
  std::map<std::string, std::string_view> groups;  // Those of its named groups that took part.

  std::optional<int> number(const std::string& group) const;
  std::string word(const std::string& group) const;
};

// Fails if a pattern is not valid RE2. `name` is the rule's file.
Result<void> check_patterns(const Rule& rule, const std::string& name);
Result<void> check_patterns(const Advice& advice, const std::string& name);

// Holds a project's rules followed by the built-in ones.
class RuleBook {
 public:
  static const RuleBook& built_in();
  // A project's rule replaces the built-in one with its id. Each must match its own examples.
  static Result<std::shared_ptr<const RuleBook>> with(const std::string& yaml, const std::string& name,
                                                      logs::StepReader steps = {});

  RuleBook(const RuleBook&) = delete;
  RuleBook& operator=(const RuleBook&) = delete;
  ~RuleBook();

  // Returns the first rule that matches an ordinary line.
  std::optional<Match> match_line(std::string_view text) const;
  // Returns the first rule that matches an exception or an error line. `frames` is the end of its traceback. If it is
  // known to be fatal, rules for noise and success are skipped.
  std::optional<Match> match_error(std::string_view text, std::string_view frames, bool is_fatal = false) const;
  // An example's last line is the message, and any before it are its frames.
  const Rule* rule_for_example(const Rule& rule, std::string_view example) const;

  // Returns words of which every ordinary line that matches a failure rule contains one. Returns nothing if some rule
  // has no such words.
  std::optional<std::vector<LiteralPrefilter::Word>> trigger_words() const;

  const logs::StepReader& steps() const { return steps_; }
  const std::vector<Rule>& rules() const { return file_.rules; }
  // A project's cases come first. The last built-in case has no condition, so one always fits.
  const AdviceCase& advice_case_for(Category category, const Circumstances& circumstances) const;
  const std::string& advice_for(Category category) const { return advice_case_for(category, {}).text; }
  // Returns null if the project has no advice for the category that fits.
  const AdviceCase* projects_advice_for(Category category, const Circumstances& circumstances) const;

 private:
  class Matcher;

  explicit RuleBook(RuleFile file, logs::StepReader steps = {});

  RuleFile file_;  // Its advice is the project's alone, unless this is the built-in book.
  logs::StepReader steps_;
  std::unique_ptr<Matcher> lines_;
  std::unique_ptr<Matcher> errors_;
};

}  // namespace meshci::triage
