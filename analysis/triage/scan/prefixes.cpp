#include "analysis/triage/scan/prefixes.h"

#include <cctype>
#include <deque>

#include "analysis/triage/rules/pattern.h"
#include "common/core/text.h"

namespace meshci::triage {
namespace {

constexpr std::size_t kLongestPrefix = 200;
constexpr int kMostPrefixes = 8;

// The class of a prefix's first character. Checking it rules out most forms far sooner than their patterns would.
enum class Start { bracket, parenthesis, digit, lower, upper, space, other };

Start start_of(std::string_view text) {
  const auto letter = static_cast<unsigned char>(text.empty() ? '\0' : text.front());
  if (std::isdigit(letter) != 0) return Start::digit;
  if (std::isalpha(letter) != 0) return std::islower(letter) != 0 ? Start::lower : Start::upper;
  if (letter == '[') return Start::bracket;
  if (letter == '(') return Start::parenthesis;
  return letter == ' ' ? Start::space : Start::other;
}

struct Form {
  Start start;
  Start or_start;
  const char* pattern;
  bool is_stamp = false;
};

using enum Start;
constexpr Form kForms[] = {
    // PyTorch's prefix. Of two, the later counts, since torchrun's --tee prints a local rank this way if its role is
    // "rank".
    {bracket, bracket, R"(\[rank(?P<rank>\d{1,7})\]: ?)"},
    // Lightning's, and those of `meshci logs`.
    {bracket, bracket, R"(\[rank:? (?P<rank>\d{1,7})\]:? )"},
    {bracket, bracket, R"(\[node (?P<task>\d{1,7})\] )"},
    // srun's --label, torchrun's --tee and mpirun's --tag-output.
    {digit, space, R"( *(?P<task>\d{1,7}):(?: |$))"},
    {bracket, bracket, R"(\[[a-z_]+(?P<local>\d{1,4})\]:)"},
    {bracket, bracket, R"(\[(?:[^,\s]+,)?(?P<rank>\d{1,7})\]<std(?:out|err)>:)"},
    // vLLM's workers. In the first replica and stage the tensor-parallel rank is the global one, and in the first stage
    // the expert-parallel rank is.
    {parenthesis, parenthesis,
     R"(\((?:Vllm)?Worker(?:[_ ]DP0)?(?:[_ ]PP0)?[_ ]TP(?P<worker>\d{1,4})(?:[_ ](?:DCP|EP)\d+)* pid=(?P<pid>\d{1,9})\) )"},
    {parenthesis, parenthesis,
     R"(\((?:Vllm)?Worker[_ ]DP\d+(?:[_ ]PP0)?(?:[_ ]TP\d+)?[_ ]EP(?P<worker>\d{1,4}) pid=(?P<pid>\d{1,9})\) )"},
    {parenthesis, parenthesis, R"(\(EngineCore_(?P<replica>(?:DP)?[1-9]\d*) pid=(?P<pid>\d{1,9})\) )"},
    // vLLM's other processes, and Ray's workers.
    {parenthesis, parenthesis, R"(\([^()=]*?(?:rank=(?P<local>\d{1,4}) )?pid=(?P<pid>\d{1,9})[^()]*\) )"},
    // SGLang's time and worker. In the first stage the tensor-parallel rank is the global one.
    {bracket, bracket, R"(\[\d{4}-\d\d-\d\d [\d:.]+(?: DP\d+)?(?: PP0)? TP(?P<worker>\d{1,4})(?: EP\d+| PP0)*\] ?)",
     true},
    // Times: ISO 8601's, vLLM's, glog's, and a time of day alone.
    {digit, bracket,
     R"(\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?(?: [DTEP]P\d+)*(?:\]:? ?|:? ))",
     true},
    {upper, upper, R"((?:ERROR|WARNING|INFO|CRITICAL) \d\d-\d\d [\d:.]+ \[?[\w./-]+:\d+\] )", true},
    {upper, bracket, R"(\[?[IWEF](?:\d{3,4} [\d:.]+ +(?:\d+ )?| )[^\s\]]+:\d+\] (?:\[\d+/\d+\w*\] )?)", true},
    {digit, bracket, R"(\[?\d\d:\d\d:\d\d(?:[.,]\d+)?\]? )", true},
    // NCCL's, and then Open MPI's and UCX's.
    {lower, digit, R"((?P<host>[\w.-]+):(?P<pid>\d{1,9}):\d+ \[(?P<local>\d{1,3})\] )"},
    {upper, upper, R"((?P<host>[\w.-]+):(?P<pid>\d{1,9}):\d+ \[(?P<local>\d{1,3})\] )"},
    {bracket, bracket, R"(\[(?P<host>[a-zA-Z][\w.-]*):(?P<pid>\d{3,9}) *(?::\d+:\d+)?\] )"},
    // pdsh's host, which is neither "python3: " nor "cv2.error: ".
    {lower, digit,
     R"((?:slurmstepd-)?(?P<host>(?:[a-oq-z]|p[a-xz])[a-z0-9-]*\d[a-z0-9-]*(?:(?:\.[a-z0-9-]+){2,})?|localhost|\d+\.\d+\.\d+\.\d+): )"},
    // Docker Compose's service or the margin of an exception group, and TorchX's replica.
    {lower, space, R"((?:[a-z][\w.-]*[-_]\d+)? +\| )"},
    {lower, lower, R"([a-z][\w.-]*/\d+ )"},
};

const std::deque<Pattern>& patterns() {
  static const std::deque<Pattern> compiled = [] {
    std::deque<Pattern> all;
    for (const Form& form : kForms) all.emplace_back(std::string("^") + form.pattern);
    return all;
  }();
  return compiled;
}

void take(const std::string& name, std::string_view value, Unprefixed& line) {
  Origin& origin = line.origin;
  const int number = parse_number<int>(value).value_or(0);
  if (name == "host") origin.host = value;
  if (name == "rank") origin.rank = number;
  if (name == "task" && !origin.task) origin.task = number;
  if (name == "local") origin.local = number;
  if (name == "pid") origin.pid = number;
  if (name == "worker") line.worker_rank = number;
  if (name == "replica") line.is_later_replica = true;
}

bool strip_one(Unprefixed& line) {
  const std::string_view start = line.body.substr(0, kLongestPrefix);
  const Start kind = start_of(start);
  for (std::size_t index = 0; index < std::size(kForms); ++index) {
    if (kForms[index].start != kind && kForms[index].or_start != kind) continue;
    const Pattern& pattern = patterns()[index];
    const std::vector<std::string_view> groups = pattern.groups_in(start);
    if (groups.empty()) continue;
    for (const auto& [name, group] : pattern.NamedCapturingGroups()) {
      if (!groups[group].empty()) take(name, groups[group], line);
    }
    line.stamps += static_cast<int>(kForms[index].is_stamp);
    line.body.remove_prefix(groups.front().size());
    return true;
  }
  return false;
}

}  // namespace

Unprefixed without_prefixes(std::string_view text, Origin outer) {
  Unprefixed line{std::move(outer), text};
  for (int count = 0; count < kMostPrefixes && strip_one(line);) ++count;
  return line;
}

std::size_t end_of_first_message(std::string_view text) {
  static const Pattern bar(R"(\[[\d:]+(?:<[\d:?]+)?, +[\d.?]+ ?\w*/\w+[^\]]*\])");
  static const Pattern next_rank(R"([^\s:](\[rank\d+\]:))");
  if (has(text, "/s") || has(text, "s/")) {
    if (const auto found = bar.groups_in(text); !found.empty()) text = {text.begin(), found[0].end()};
  }
  if (text.find("[rank", 1) != std::string_view::npos) {
    if (const auto found = next_rank.groups_in(text); !found.empty()) text = {text.begin(), found[1].begin()};
  }
  return text.size();
}

bool is_warning_or_info(std::string_view start) {
  static const Pattern level(
      R"(\b(?:WARNING|WARN|INFO|DEBUG)\b|(?:^|\W)[WI]\d{3,4} \d\d:|\[[WI] |\[NeMo [WI] |: [WI] \S+:\d+\]|Warning\b|\b(?:warning|hint|[Nn]ote):|\[(?:warning|info)\])");
  // NCCL has no level above WARN, so it reports fatal errors with that too.
  return level.is_in(start) && !has(start, "NCCL WARN");
}

bool is_error_line(std::string_view text) {
  static const Pattern level(
      R"(\b(?:ERROR|FATAL|CRITICAL|NCCL WARN)\b|(?:Error|Exception|\berror|\b[Ff]atal|\b[Ff]ailed|\bfailure)(?:\]|:\s+(?:\D|$))|could not run: |)"
      R"(\b(?:Error|Exception|Failed) [a-z]|Assertion .*failed|\b(?:error|exception) occurred|(?:^|\W)[EF]\d{3,4} \d\d:|what\(\):|\berror \(|)"
      R"(^[\w./-]+: (?:line \d+|\d+: |cannot|can.t))");
  return level.is_in(text);
}

}  // namespace meshci::triage
