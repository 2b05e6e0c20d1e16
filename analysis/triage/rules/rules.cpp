#include "analysis/triage/rules/rules.h"

#include <algorithm>
#include <charconv>
#include <deque>
#include <mutex>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include "analysis/triage/rules/pattern.h"
#include "analysis/triage/scan/prefixes.h"

namespace meshci::triage {
namespace {

// The file is embedded in pieces, since a compiler need not accept a longer literal.
constexpr const char* kBuiltInRules[] = {
#include "rules.inc"
};

constexpr std::string_view kGroups[] = {"rank", "blamed", "host", "code", "signal", "local", "pid", "tasks"};

RuleFile built_in_file() {
  std::string yaml;
  for (const char* piece : kBuiltInRules) yaml += piece;
  return read_rule_file(yaml, "rules.yaml").value();  // A fault in it is a bug, which the tests find.
}

bool fits_xid(const Rule& rule, std::string_view text) {
  if (rule.xids.empty()) return true;
  const auto xid = logs::xid_in(text);
  return xid && std::ranges::count(rule.xids, xid->kind) > 0;
}

Result<void> check_examples(const RuleBook& book, const Rule& rule, const std::string& name) {
  for (const std::string& example : rule.examples) {
    const Rule* found = book.rule_for_example(rule, example);
    if (found == nullptr || found > &rule) {
      return fail({name, rule.line, "this rule does not match its example: " + example,
                   "correct the one or the other; a pattern does not see prefixes such as [rank3]: or a time"});
    }
    if (found != &rule) {
      return fail({name, rule.line, fmt::format("the rule on line {} matches this rule's example first", found->line),
                   "put the narrower rule before the wider"});
    }
  }
  return {};
}

// `owner` is what has the pattern, such as "rule". An empty pattern is one that was not given.
Result<void> check_pattern(const std::string& text, std::string_view owner, const std::string& name, int line) {
  if (text.empty()) return {};
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  const auto refuse = [&](const std::string& fault, const std::string& fix) {
    return fail({name, line, fmt::format("this {}'s pattern {}", owner, fault), fix});
  };
  const RE2 pattern(text, options);
  if (!pattern.ok())
    return refuse("is wrong: " + pattern.error(), "use RE2's syntax, which has no look-around and no back-references");
  if (RE2::PartialMatch("", pattern)) return refuse("matches even an empty line", "look for a stray | or *");
  for (const auto& [group, index] : pattern.NamedCapturingGroups()) {
    if (std::ranges::count(kGroups, group) == 0)
      return refuse(fmt::format("names a group '{}'", group), fmt::format("use one of: {}", fmt::join(kGroups, ", ")));
  }
  return {};
}

}  // namespace

Result<void> check_patterns(const Rule& rule, const std::string& name) {
  std::vector<std::string> patterns = rule.patterns;
  patterns.insert(patterns.end(), {rule.frames, rule.leads_to});
  for (const std::string& text : patterns) {
    if (auto checked = check_pattern(text, "rule", name, rule.line); !checked) return checked;
  }
  return check_patterns(rule.advice, name);
}

Result<void> check_patterns(const Advice& advice, const std::string& name) {
  for (const AdviceCase& one : advice) {
    for (const std::string* text : {&one.if_cause, &one.if_log}) {
      if (auto checked = check_pattern(*text, "advice", name, one.line); !checked) return checked;
    }
  }
  return {};
}

std::optional<int> Match::number(const std::string& group) const {
  const std::string digits = word(group);
  int value = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc{}) return std::nullopt;
  return value;
}

std::string Match::word(const std::string& group) const {
  const auto found = groups.find(group);
  return found == groups.end() ? "" : std::string(found->second);
}

// Matches the patterns of one Reach. They are compiled on first use, which for a healthy log may never come.
class RuleBook::Matcher {
 public:
  Matcher(const std::vector<Rule>& rules, Reach reach) : rules_(rules), reach_(reach) {}

  std::optional<Match> first_match(std::string_view text, std::string_view frames, bool is_fatal) {
    std::call_once(prepared_, [this] { prepare(); });
    std::vector<unsigned> candidates = wordless_;
    for (const LiteralPrefilter::Hit& hit : prefilter_->hits_in(text)) candidates.push_back(hit.owner);
    std::ranges::sort(candidates);
    candidates.erase(std::unique(candidates.begin(), candidates.end()), candidates.end());
    for (const unsigned index : candidates) {
      Entry& entry = entries_[index];
      if (is_fatal && (entry.rule.role == Role::noise || entry.rule.role == Role::success)) continue;
      if (!fits_xid(entry.rule, text)) continue;
      std::call_once(entry.compiled, [&] { entry.compile(); });
      if (entry.pattern->is_in(text) && (!entry.frames || entry.frames->is_in(frames))) return entry.match(text);
    }
    return std::nullopt;
  }

  std::optional<std::vector<LiteralPrefilter::Word>> trigger_words() {
    std::call_once(prepared_, [this] { prepare(); });
    const auto is_trigger = [&](unsigned index) {
      const Role role = entries_[index].rule.role;
      return role != Role::noise && role != Role::success;
    };
    if (std::ranges::any_of(wordless_, is_trigger)) return std::nullopt;
    std::vector<LiteralPrefilter::Word> words;
    std::ranges::copy_if(words_, std::back_inserter(words), is_trigger, &LiteralPrefilter::Word::owner);
    return words;
  }

 private:
  struct Entry {
    Entry(const Rule& owner, const std::string& text) : rule(owner), source(text) {}

    void compile() {
      pattern.emplace(source);
      if (!rule.frames.empty()) frames.emplace(rule.frames);
    }

    Match match(std::string_view text) const {
      const std::vector<std::string_view> parts = pattern->groups_in(text);
      Match match{&rule, parts.front(), {}};
      for (const auto& [name, index] : pattern->NamedCapturingGroups()) {
        if (!parts[index].empty()) match.groups[name] = parts[index];
      }
      return match;
    }

    const Rule& rule;
    const std::string& source;
    std::once_flag compiled;
    std::optional<Pattern> pattern;
    std::optional<Pattern> frames;
  };

  void prepare() {
    for (const Rule& rule : rules_) {
      if (reach_ == Reach::any_line && (rule.reach != reach_ || !rule.frames.empty())) continue;
      for (const std::string& source : rule.patterns) {
        const auto index = static_cast<unsigned>(entries_.size());
        entries_.emplace_back(rule, source);
        const auto needed = words_needed_by(source);
        if (!needed) wordless_.push_back(index);
        for (const std::string& word : needed.value_or(std::vector<std::string>())) words_.push_back({word, index});
      }
    }
    prefilter_.emplace(words_);
  }

  const std::vector<Rule>& rules_;
  Reach reach_;
  std::once_flag prepared_;
  std::deque<Entry> entries_;
  std::vector<LiteralPrefilter::Word> words_;
  std::vector<unsigned> wordless_;  // These are tried on every line.
  std::optional<LiteralPrefilter> prefilter_;
};

const RuleBook& RuleBook::built_in() {
  static const RuleBook book(built_in_file());
  return book;
}

Result<std::shared_ptr<const RuleBook>> RuleBook::with(const std::string& yaml, const std::string& name,
                                                       logs::StepReader steps) {
  auto file = yaml.empty() ? RuleFile() : read_rule_file(yaml, name);
  if (!file) return fail(file.error());
  RuleFile base = built_in().file_;
  for (Rule& rule : file->rules) {
    rule.is_projects = true;
    if (const auto checked = check_patterns(rule, name); !checked) return fail(checked.error());
    const bool replaces = std::erase_if(base.rules, [&](const Rule& other) { return other.id == rule.id; }) > 0;
    if (rule.role == Role::off && !replaces) {
      return fail({name, rule.line, fmt::format("there is no built-in rule '{}' to turn off", rule.id),
                   "a diagnosis gives its rule's id as `rule`"});
    }
  }
  std::erase_if(file->rules, [](const Rule& rule) { return rule.role == Role::off; });
  const std::size_t own = file->rules.size();
  std::ranges::move(base.rules, std::back_inserter(file->rules));
  for (const auto& [category, advice] : file->advice) {
    if (const auto checked = check_patterns(advice, name); !checked) return fail(checked.error());
  }

  std::shared_ptr<const RuleBook> book(new RuleBook(std::move(*file), std::move(steps)));
  for (std::size_t index = 0; index < own; ++index) {
    if (const auto checked = check_examples(*book, book->rules()[index], name); !checked) return fail(checked.error());
  }
  return book;
}

RuleBook::RuleBook(RuleFile file, logs::StepReader steps)
    : file_(std::move(file)),
      steps_(std::move(steps)),
      lines_(std::make_unique<Matcher>(file_.rules, Reach::any_line)),
      errors_(std::make_unique<Matcher>(file_.rules, Reach::errors)) {}

RuleBook::~RuleBook() = default;

const AdviceCase& RuleBook::advice_case_for(Category category, const Circumstances& circumstances) const {
  const AdviceCase* own = projects_advice_for(category, circumstances);
  return own != nullptr ? *own : *case_for(built_in().file_.advice.at(category), circumstances);
}

const AdviceCase* RuleBook::projects_advice_for(Category category, const Circumstances& circumstances) const {
  const auto found = file_.advice.find(category);
  return this == &built_in() || found == file_.advice.end() ? nullptr : case_for(found->second, circumstances);
}

std::optional<Match> RuleBook::match_line(std::string_view text) const { return lines_->first_match(text, "", false); }

std::optional<Match> RuleBook::match_error(std::string_view text, std::string_view frames, bool is_fatal) const {
  return errors_->first_match(text, frames, is_fatal);
}

const Rule* RuleBook::rule_for_example(const Rule& rule, std::string_view example) const {
  if (example.ends_with('\n')) example.remove_suffix(1);
  const std::size_t start = example.rfind('\n') + 1;
  const std::string_view message = without_prefixes(example.substr(start)).body;
  // A rule for ordinary lines must match its example both as a line and as an exception's message.
  const auto found = match_error(message, example.substr(0, start));
  const bool is_for_lines = rule.reach == Reach::any_line && rule.frames.empty();
  if (!found || (found->rule == &rule && is_for_lines && !match_line(message))) return nullptr;
  return found->rule;
}

std::optional<std::vector<LiteralPrefilter::Word>> RuleBook::trigger_words() const { return lines_->trigger_words(); }

}  // namespace meshci::triage
