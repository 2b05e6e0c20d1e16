#include "analysis/triage/diagnose.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <set>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/triage/cause/stages.h"
#include "analysis/triage/rules/pattern.h"
#include "analysis/triage/summary/summary.h"
#include "common/core/words.h"
#include "common/logs/text.h"

namespace meshci::triage {
namespace {

constexpr std::size_t kSummaryBytes = 200;
constexpr std::size_t kMostListed = 8;
constexpr std::size_t kMostErrorsForAdvice = 200;
constexpr std::int64_t kLinesOfFile = std::int64_t{1} << 36;  // Each of a job's files has this many line numbers.

std::string ranks_text(const std::vector<int>& ranks) {
  if (ranks.size() > kMostListed) return fmt::format("rank {} and {} others", ranks.front(), ranks.size() - 1);
  return fmt::format("rank{} {}", ranks.size() > 1 ? "s" : "", fmt::join(ranks, ", "));
}

void tidy(std::vector<Evidence>& evidence) {
  std::erase_if(evidence, [](const Evidence& item) { return item.text.empty(); });
  std::ranges::stable_sort(evidence, {}, [](const Evidence& item) { return item.line == 0 ? INT64_MAX : item.line; });
  const auto same = [](const Evidence& one, const Evidence& next) {
    return one.line == next.line && one.text == next.text;
  };
  evidence.erase(std::unique(evidence.begin(), evidence.end(), same), evidence.end());
}

// Finds the root cause in a scanned log, and writes the diagnosis.
class DiagnosisWriter {
 public:
  DiagnosisWriter(ScannedLog scanned, const AttemptFacts& known, const RuleBook& rules)
      : scanned_(std::move(scanned)),
        rank_map_(scanned_.rank_map),
        known_(known),
        rules_(rules),
        episode_(last_episode(std::move(scanned_.clues), scanned_)) {}

  DiagnosisWriter(std::pair<ScannedLog, Episode> joined, const AttemptFacts& known, const RuleBook& rules)
      : scanned_(std::move(joined.first)),
        rank_map_(scanned_.rank_map),
        known_(known),
        rules_(rules),
        episode_(std::move(joined.second)) {}

  // This is valid after diagnosis(), and is 0 if there is no cause.
  std::int64_t line_of_cause() const { return line_of_cause_; }

  Diagnosis diagnosis() {
    const Clue* root = root_cause(episode_, rank_map_.is_pipeline());
    if (const auto loss = scanned_.progress.non_finite_loss(); loss && comes_first(loss->clue, root)) {
      describe(loss->clue);
      result_.ranks = loss->ranks;
      // A job runs on after its loss goes wrong, and may then end in a way that is worth knowing too.
      if (root != nullptr) quote(*root);
    } else if (root != nullptr) {
      describe_failure(*root);
    } else {
      describe_no_failure();
    }
    const AdviceCase* own = rules_.projects_advice_for(result_.category, circumstances_);
    if (own != nullptr && !has(result_.advice, own->text)) result_.advice += " " + own->text;
    result_.set_aside = symptoms_of(root, result_, episode_);
    tidy(result_.evidence);
    return std::move(result_);
  }

 private:
  bool comes_first(const Clue& loss, const Clue* root) const {
    if (root == nullptr) return true;
    if (rank_map_.is_pipeline()) return loss.first.time <= root->first.time;
    // A job that trains on NaN can still be ended by something that has nothing to do with it.
    const bool follows_nan = !root->is_known() || root->category == Category::cuda_error;
    return loss.first.line < root->first.line && follows_nan &&
           (root->role != Role::external || root->category == Category::time_limit ||
            root->category == Category::cancelled);
  }

  std::string job() const { return rank_map_.is_pipeline() ? known_.job : scanned_.program; }

  void quote(const Clue& clue) { std::ranges::copy(clue.evidence, std::back_inserter(result_.evidence)); }

  void describe(const Clue& clue) {
    result_.category = clue.category;
    result_.summary = logs::shortened(clue.message.substr(0, clue.message.find_last_not_of(' ') + 1), kSummaryBytes);
    if (clue.frame) result_.summary += fmt::format(" ({})", clue.frame->place());
    if (clue.rule != nullptr) {
      result_.rule = clue.rule->id;
      result_.transient = clue.rule->transient;
    }
    advise(clue);
    result_.signature = signature_of(clue.category, clue, job());
    line_of_cause_ = clue.first.line;
    quote(clue);
  }

  void advise(const Clue& cause) {
    circumstances_ = {.cause = cause.message + "\n" + cause.frames, .log = scanned_.start};
    for (const Evidence& quoted : cause.evidence) circumstances_.cause += quoted.text + "\n";
    // What stands within the log's start is not added again, since a case may count a message.
    const std::size_t errors =
        scanned_.start.size() < kStartBytes ? 0 : std::min(episode_.clues.size(), kMostErrorsForAdvice);
    for (const Clue& clue : std::span(episode_.clues).first(errors)) {
      if (!clue.evidence.empty() && !has(scanned_.start, clue.evidence.back().text))
        circumstances_.log += "\n" + clue.evidence.back().text;
    }
    const AdviceCase* found = cause.rule != nullptr ? case_for(cause.rule->advice, circumstances_) : nullptr;
    has_advice_of_rule_ = found != nullptr;
    if (found == nullptr) found = &rules_.advice_case_for(cause.category, circumstances_);
    result_.advice = found->text;
    if (found->transient) result_.transient = found->transient;
  }

  void describe_failure(const Clue& root) {
    Blame blame = blame_for(root, episode_, rank_map_);
    if (root.is_timeout() && scanned_.lost_reports) blame.ranks.clear();
    const Clue& shown = *blame.shown;
    result_.ranks = blame.ranks;
    shown.role == Role::exit ? describe_exit(shown) : describe(shown);
    if (shown.is_collective_timeout()) describe_timeout(shown, blame.oddity);
    if (shown.role == Role::symptom && !shown.is_timeout() && rank_map_.is_pipeline()) describe_early_leave(shown);
    if (shown.is_external(Category::watchdog_timeout) && known_.stall) {
      result_.advice =
          "Start with the stack of the rank that the others wait for. If the job was only slow, raise "
          "ci.stall_timeout.";
    }
    if (result_.category == Category::watchdog_timeout) add_flight_recorder();
    if (result_.category == Category::time_limit) describe_time_limit(shown);
    if (result_.category == Category::cuda_oom || result_.category == Category::host_oom)
      explain_oom(shown, scanned_, has_advice_of_rule_, result_);
    if (shown.role != Role::external && shown.role != Role::exit) add_ending(shown);
    add_hosts(shown);
  }

  void describe_exit(const Clue& exit) {
    const int signal = exit.fatal_signal();
    Clue clue = exit;
    clue.rule = nullptr;
    clue.category = signal != 0 && signal != SIGKILL ? Category::crash : Category::unknown;
    clue.message = "the process " + logs::describe(signal != 0 ? ExitStatus{.signal = signal} : exit.exit);
    if (signal == SIGKILL) clue.message += ", with no sign that memory ran out";
    const Evidence* words = signal == 0 ? last_output(exit) : nullptr;
    if (words != nullptr) {
      clue.message += " after printing: " + logs::shortened(words->text, 150);
      clue.evidence.push_back(*words);
    }
    describe(clue);
    if (words != nullptr && is_error_line(words->text))
      result_.signature = signature_of(clue.category, {.message = words->text}, "");
    if (signal != SIGKILL) return;
    result_.advice =
        rank_map_.is_pipeline()
            ? "meshci did not send it. Look for a person, a script or a memory watchdog such as systemd-oomd that did."
            : "The kernel's OOM killer sends it, and so do launchers and people. Ask `dmesg` or `sacct` on that node "
              "which it was.";
  }

  const Evidence* last_output(const Clue& exit) const {
    const Evidence* words = nullptr;
    for (const Clue& clue : episode_.clues) {
      const bool is_its = !clue.origin.rank || !exit.origin.rank || clue.origin.rank == exit.origin.rank;
      if (words == nullptr && &clue < &exit && clue.lacks_detail() && clue.rule == nullptr && is_its)
        words = &clue.evidence.back();
    }
    if (words != nullptr || exit.evidence.size() < 2) return words;
    words = &exit.evidence[exit.evidence.size() - 2];
    return words->text.empty() || has(words->text, "loss") ? nullptr : words;
  }

  void describe_timeout(const Clue& timeout, const std::string& oddity) {
    static const Pattern operation(R"(OpType=_?(\w+?)(?:_BASE)?[,)])");
    std::string name;
    // The signature uses every waiting rank's operation, since it is chance which reports first.
    std::set<std::string> names;
    for (const Clue& clue : episode_.clues) {
      if (clue.is_timeout() && operation.is_in(clue.message, &name)) names.insert(name);
    }
    if (!operation.is_in(timeout.message, &name)) name.clear();
    const std::string what = name.empty() ? "a collective" : fmt::format("a collective ({})", name);
    result_.summary = result_.ranks.empty() ? what + " timed out, and the log does not show which rank never reached it"
                                            : fmt::format("{} timed out, and {} never reported reaching it", what,
                                                          ranks_text(result_.ranks));
    if (!oddity.empty()) {
      result_.summary = fmt::format("{} timed out, and {} {}", what, ranks_text(result_.ranks), oddity);
      result_.advice = "Look for a branch, or a shape, that depends on that rank's own data.";
    } else if (result_.ranks.empty() && !timeout.rule->is_projects) {
      // The built-in rules for a collective's timeout are all PyTorch's.
      result_.advice =
          "PyTorch's flight recorder can name the rank: see `meshci triage --help`. Look for code that only some ranks "
          "run.";
    }
    result_.signature = signature_of(
        result_.category, {.category = result_.category, .message = fmt::format("{}", fmt::join(names, " "))}, job());
  }

  // The dumps are preferred, since they show what each rank had reached, and the log only shows who complained.
  void add_flight_recorder() {
    const auto& dumps = known_.flight_recorder;
    if (!dumps || dumps->ranks.empty()) return;
    result_.category = dumps->category;
    result_.ranks = dumps->ranks;
    result_.summary = dumps->summary;
    result_.advice = dumps->advice;
    std::ranges::copy(dumps->evidence, std::back_inserter(result_.evidence));
  }

  void describe_early_leave(const Clue& lost_peer) {
    const std::vector<int> left = ranks_that_left(lost_peer, episode_, rank_map_);
    if (left.empty()) return;
    result_ = {.ranks = left, .evidence = result_.evidence};
    describe({.category = Category::unknown, .message = "a rank exited with code 0 while its peers still needed it"});
    result_.advice = "Find why it left early. Ranks that are given different numbers of batches do this.";
  }

  void describe_time_limit(const Clue& limit) {
    const Progress& progress = scanned_.progress;
    if (progress.last_step()) result_.evidence.push_back(*progress.last_step());
    if (!rank_map_.is_pipeline()) return;
    result_.advice = "If the job was only slow, raise ci.time. If it hung, see where each rank's output ends.";
    if (progress.last_step()) {
      result_.advice = fmt::format("The last step came {} before the limit. {}",
                                   to_short_text(limit.first.time - progress.last_step_at()), result_.advice);
    } else {
      result_.advice += " It printed no step: a ci.startup_timeout below ci.time has a hang at start-up examined.";
    }
    result_.signature = signature_of(result_.category, {.category = result_.category}, job());
    // If some ranks had finished, the others are the ones that it waited for.
    std::set<int> unfinished;
    for (const Clue& clue : episode_.clues) {
      if (clue.role == Role::exit && clue.stopped && clue.origin.rank) unfinished.insert(*clue.origin.rank);
    }
    if (std::ssize(unfinished) < rank_map_.world_size()) result_.ranks.assign(unfinished.begin(), unfinished.end());
  }

  // Adds evidence of how the rank at fault then ended, or of the job staying until its time limit.
  void add_ending(const Clue& cause) {
    for (const Clue& clue : episode_.clues) {
      if (clue.role == Role::exit && !clue.stopped && !clue.exit.ok() && clue.origin.rank &&
          clue.origin.rank == result_.rank() && !cause.is_timeout()) {
        return result_.evidence.push_back(clue.evidence.back());
      }
      if (clue.is_external(Category::time_limit)) {
        result_.advice = "After this error the job stayed until its time limit. " + result_.advice;
        return quote(clue);
      }
    }
  }

  void add_hosts(const Clue& clue) {
    std::set<std::string> hosts;
    const auto add = [&](const std::optional<std::string>& host) {
      if (host) hosts.insert(*host);
    };
    for (const int rank : result_.ranks) add(rank_map_.host_of(rank));
    // If all nodes are lost together, the cause is outside them, so none is blamed.
    if (result_.category == Category::node_failure &&
        (known_.nodes == 1 || std::ssize(known_.lost_nodes) < known_.nodes)) {
      for (const int node : known_.lost_nodes) add(rank_map_.host_of(Origin{.task = node}));
    }
    for (const Clue& other : episode_.clues) {
      if (other.category == clue.category && !other.blamed_host.empty()) add(other.blamed_host);
    }
    if (hosts.empty() && clue.role == Role::cause && !clue.speaks_for_all()) add(rank_map_.host_of(clue.origin));
    result_.hosts.assign(hosts.begin(), hosts.end());
  }

  void describe_no_failure() {
    if (!rank_map_.is_pipeline() && scanned_.is_finished()) {
      result_ = {
          .category = Category::none, .summary = "the log shows no failure", .advice = "There is nothing to do."};
    } else if (!rank_map_.is_pipeline()) {
      const auto step = scanned_.progress.last_number();
      result_ = {.category = Category::none,
                 .summary = fmt::format("the log shows no failure, but it stops{} without saying that the job finished",
                                        step ? fmt::format(" after step {}", *step) : ""),
                 .advice = rules_.advice_for(Category::none)};
    } else if (known_.findings.empty()) {
      describe({.category = Category::unknown, .message = "the job failed, and its log does not say why"});
    } else {
      describe({.category = Category::numerics, .message = known_.findings.front().message});
      result_.advice = "Check that the job trained, and that it prints its steps in a form that docs/recipes.md lists.";
    }
  }

  ScannedLog scanned_;  // Its clues have moved to the episode.
  const RankMap& rank_map_;
  const AttemptFacts& known_;
  const RuleBook& rules_;
  Episode episode_;
  Circumstances circumstances_;
  bool has_advice_of_rule_ = false;
  std::int64_t line_of_cause_ = 0;
  Diagnosis result_;
};

Diagnosis failure_of_agent(const Event& event, const LogSource& log) {
  const auto& [message, advice] = std::get<AgentFailed>(event.fact);
  const bool lacks_room = message.ends_with(std::strerror(ENOSPC)) || message.ends_with(std::strerror(EDQUOT));
  Diagnosis diagnosis{
      .category = Category::environment,
      .summary = message,
      .advice = "meshci could not start the job's processes. Check the cluster's work_dir and its free space.",
      .signature = signature_of(Category::environment, {.message = message}, "")};
  if (!advice.empty()) diagnosis.advice = advice;
  if (lacks_room) {
    // Nothing of the job has run, and on Slurm its retry waits for room.
    diagnosis.category = Category::storage;
    diagnosis.signature = signature_of(Category::storage, {.message = "the work_dir is full"}, "");
    diagnosis.transient = true;
  }
  log([&](const logs::Line& line) {
    if (line.number == event.log_line) diagnosis.evidence.push_back({line.number, std::string(line.text)});
  });
  return diagnosis;
}

}  // namespace

Diagnosis diagnose(const ByteSource& log, const RuleBook& rules, SkimSizes sizes) {
  return DiagnosisWriter(skim(log, rules, sizes), {}, rules).diagnosis();
}

JobDiagnoser::JobDiagnoser(std::vector<Origin> writers, const RuleBook& rules)
    : writers_(std::move(writers)), rules_(rules), joiner_(writers_.size()) {}

void JobDiagnoser::add(const ByteSource& log) {
  const std::size_t index = added_++;
  if (!log) return;
  FileContext file{writers_.at(index), (static_cast<std::int64_t>(index) * kLinesOfFile) + 1, joiner_.take_rank_map()};
  if (!first_read_) {
    first_read_ = index;
    file.rank_map.note_writers(writers_);
  }
  joiner_.add(skim(log, rules_, {}, std::move(file)), writers_[index]);
}

std::optional<JobDiagnoser::Located> JobDiagnoser::finish(const std::vector<std::string>& names) && {
  if (!first_read_) return std::nullopt;
  const AttemptFacts nothing;
  DiagnosisWriter writer(std::move(joiner_).finish(), nothing, rules_);
  Located found{writer.diagnosis(), *first_read_};
  if (writer.line_of_cause() > 0) found.file = writer.line_of_cause() / kLinesOfFile;
  const auto place = [&](auto& quoted) {
    const std::size_t file = quoted.line / kLinesOfFile;
    quoted.line %= kLinesOfFile;
    if (file != found.file) quoted.text.insert(0, fmt::format("(in {}) ", names.at(file)));
  };
  std::ranges::for_each(found.diagnosis.evidence, place);
  std::ranges::for_each(found.diagnosis.set_aside, place);
  return found;
}

Diagnosis diagnose(const AttemptFacts& facts, const LogSource& log, const RuleBook& rules) {
  const auto failed = std::ranges::find(facts.events, EventKind::agent_failed, &Event::kind);
  if (failed != facts.events.end()) return failure_of_agent(*failed, log);
  return DiagnosisWriter(scan_attempt(facts, log, rules), facts, rules).diagnosis();
}

Diagnosis with_signature(Diagnosis from_dumps) {
  if (from_dumps.category == Category::none) return from_dumps;
  // Only the summary's start and its place in the code are used. What lies between is all ranks and numbers.
  const std::string& summary = from_dumps.summary;
  const std::string place = summary.substr(std::min(summary.find("called at "), summary.size()));
  from_dumps.signature =
      signature_of(from_dumps.category, {.message = summary.substr(0, summary.find(':')) + place}, "");
  return from_dumps;
}

Diagnosis diagnose_findings(const std::vector<Finding>& findings, std::string_view job, const RuleBook& rules) {
  Diagnosis diagnosis{.category = Category::regression, .advice = rules.advice_for(Category::regression)};
  std::string kinds;
  for (const Finding& finding : findings) {
    if (finding.severity != Severity::error) continue;
    diagnosis.summary += kinds.empty() ? finding.message : "; also, " + words_of(finding.kind);
    if (finding.kind == FindingKind::golden_invalid)
      diagnosis.advice = "Replace the file: `meshci golden accept` writes it from a run.";
    kinds += std::string(name_of(finding.kind)) + " ";
  }
  diagnosis.signature = signature_of(Category::regression, {.message = kinds}, job);
  return diagnosis;
}

}  // namespace meshci::triage
