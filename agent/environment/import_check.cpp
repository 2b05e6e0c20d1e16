#include "agent/environment/import_check.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "agent/environment/running_pythons.h"
#include "agent/system/tool.h"
#include "agent/system/variables.h"
#include "common/core/text.h"
#include "common/platform/import_guard.h"

namespace meshci::agent {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostQuestions = 32;
// Of a core, as a divisor, for the scans that imports bring on.
constexpr int kShareForScans = 30;
constexpr const char* kKeepTheGuard =
    "Add to PYTHONPATH, as in PYTHONPATH=src:$PYTHONPATH, and start Python without -I, -E or -S. meshci then gives it "
    "the commit's own files.";
// The guard is passed as text, so that it needs no room on a disk. -c puts the working directory on the search path.
constexpr const char* kAsk =
    "import sys; sys.path[:] = filter(None, sys.path); exec(sys.argv[1] + 'answer(*sys.argv[2:])')";

bool has_hook(const PythonCall& call, const HookFolder& hook) {
  if (parse_python_arguments(call.arguments).flags.find_first_of("EIS") != std::string::npos) return false;
  const std::string path = value_of(call.variables, "PYTHONPATH").value_or("");
  for (const std::string_view folder : split(path, ':')) {
    if (folder == hook.package().native()) return true;
    if (platform::is_present(call.directory / folder / "sitecustomize.py")) return false;
  }
  return false;
}

// After the guard's text come the call's own script, and the folder that Python would search first.
std::vector<std::string> question_for(const PythonCall& call, const std::string& guard) {
  const PythonArguments parsed = parse_python_arguments(call.arguments);
  std::vector<std::string> words = {call.program, "-B" + parsed.flags, "-c", kAsk, guard, parsed.script};
  if (parsed.flags.find_first_of("IP") != std::string::npos) return words;
  const bool is_launcher = parsed.script.ends_with("torchrun") || parsed.module.starts_with("torch.distributed.");
  words.push_back(is_launcher ? first_folder(call) : (call.directory / parsed.script).parent_path());
  return words;
}

AgentFailed unchecked_imports(const PythonCall& call, const std::string& why = "it did not answer in time") {
  return {"meshci could not check that the job's " + call.program.filename().string() +
              " imports this commit's code: " + why,
          kKeepTheGuard};
}

struct Answer {
  std::optional<AgentFailed> failure;
  std::optional<Interpreter> interpreter;
};

Answer ask(const PythonCall& call, const std::string& guard, const std::stop_token& stop) {
  const ToolResult result =
      Tool().run({.argv = question_for(call, guard), .variables = call.variables, .directory = call.directory},
                 kLongestImportCheck, stop);
  // Each part of the answer stands between two NULs, because warnings go to the same output.
  const std::vector<std::string_view> parts =
      split(std::string_view(result.output).substr(0, result.output.rfind('\0') + 1), '\0');
  if (parts.size() >= 4) {
    Answer answer{.interpreter = Interpreter{std::string(parts[2]), parts[3], {parts.begin() + 4, parts.end()}}};
    if (parts[1].empty()) return answer;
    answer.failure = {
        "the job's Python would use " + std::string(parts[1]) + ", which is not this commit's code",
        std::string(kKeepTheGuard) + " Or run it in an environment that has no other install of the project."};
    return answer;
  }
  // A tool's temporary environment, such as the one in which pip builds a package, may be gone by now.
  if (!platform::is_present(call.program) || !platform::is_present(call.directory)) return {};
  if (result.kind == ToolResult::Kind::hung) return {unchecked_imports(call)};
  const std::vector<std::string_view> lines = split(trimmed(result.output), '\n');
  return {unchecked_imports(call, lines.empty() ? "it printed nothing" : std::string(lines.back().substr(0, 200)))};
}

}  // namespace

class ImportCheck::Search {
 public:
  struct Findings {
    bool has_seen_one = false;
    std::vector<JobPython> pythons;
    std::optional<AgentFailed> failure;
  };

  Search(std::string guard, HookFolder hook, std::vector<pid_t> ranks, std::shared_ptr<TreeWatch> watch)
      : guard_(std::move(guard)), hook_(std::move(hook)), ranks_(std::move(ranks)), watch_(std::move(watch)) {}

  Findings findings() const {
    const std::lock_guard lock(mutex_);
    return findings_;
  }

  // The processes are scanned often at first, so that a Python which soon ends is seen.
  void run(const std::stop_token& ended, const std::stop_token& stop) {
    using Clock = std::chrono::steady_clock;
    const auto in_ms = [](Clock::duration time) { return std::chrono::ceil<std::chrono::milliseconds>(time); };
    bool runs_python = false;
    for (const auto began = Clock::now(); !ended.stop_requested() && !stop.stop_requested();) {
      const auto scan_began = Clock::now();
      const std::vector<PythonCall> calls = running_pythons(ranks_);
      const auto rest = in_ms((Clock::now() - scan_began) * kShareForScans);
      runs_python = runs_python || !calls.empty();
      for (const PythonCall& call : calls) check(call, stop);
      const auto pause = std::clamp<std::chrono::milliseconds>(in_ms(Clock::now() - began) / 20, 5ms,
                                                               runs_python || watch_ ? 5s : 250ms);
      pause_for(watch_ ? std::min(rest, pause) : pause, ended);
      if (watch_ && rest < pause) watch_->await_import(pause - rest, ended);
    }
  }

 private:
  void check(const PythonCall& call, const std::stop_token& stop) {
    if (asked_.size() == kMostQuestions || has_hook(call, hook_) || findings().failure) return;
    if (!asked_.emplace(question_for(call, ""), value_of(call.variables, "PYTHONPATH")).second) return;
    std::unique_lock lock(mutex_);
    findings_.has_seen_one = true;
    findings_.failure = unchecked_imports(call);  // So a job that ends meanwhile cannot pass.
    lock.unlock();
    Answer answer = ask(call, guard_, stop);
    lock.lock();
    findings_.failure = std::move(answer.failure);
    if (answer.interpreter) findings_.pythons.push_back({call, std::move(*answer.interpreter)});
  }

  std::string guard_;
  HookFolder hook_;
  std::vector<pid_t> ranks_;
  std::shared_ptr<TreeWatch> watch_;
  std::set<std::pair<std::vector<std::string>, std::optional<std::string>>> asked_;
  mutable std::mutex mutex_;
  Findings findings_;
};

ImportCheck::ImportCheck(const Launch& launch, const HookFolder& hook, std::vector<pid_t> ranks,
                         std::shared_ptr<TreeWatch> watch)
    : search_(std::make_shared<Search>(platform::import_guard(launch.origin, launch.checkout), hook, std::move(ranks),
                                       std::move(watch))) {
  thread_.emplace(
      [search = search_, ended = job_ended_.get_token()](const std::stop_token& stop) { search->run(ended, stop); },
      1s);
}

bool ImportCheck::has_seen_one() const { return search_->findings().has_seen_one; }

std::function<std::vector<JobPython>()> ImportCheck::pythons() const {
  return [search = search_] { return search->findings().pythons; };
}

std::optional<AgentFailed> ImportCheck::finish() {
  thread_.reset();
  return search_->findings().failure;
}

}  // namespace meshci::agent
