#include "scheduler/executors/slurm_text.h"

#include <algorithm>

#include <fmt/core.h>

#include "common/core/text.h"
#include "scheduler/executors/batch_job.h"

namespace meshci::executors {
namespace {

constexpr auto kNowhere = std::string_view::npos;

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return has(text, part); });
}

// Slurm pads its fields with spaces, and the last may be empty. So there is always at least one.
std::vector<std::string_view> split_fields(std::string_view text, char separator) {
  std::vector<std::string_view> fields = split(text, separator);
  if (text.empty() || text.ends_with(separator)) fields.emplace_back();
  for (std::string_view& field : fields) field = field.substr(0, field.find_last_not_of(' ') + 1);
  return fields;
}

// "08-10,3" gives 08, 09, 10 and 3.
std::vector<std::string> expand_ranges(std::string_view ranges) {
  std::vector<std::string> numbers;
  for (const std::string_view range : split_fields(ranges, ',')) {
    const std::vector<std::string_view> ends = split_fields(range, '-');
    const auto first = parse_number<std::int64_t>(ends.front());
    const auto last = parse_number<std::int64_t>(ends.back());
    if (!first || !last) continue;
    for (std::int64_t number = *first; number <= *last && std::ssize(numbers) < kMaxNodes; ++number) {
      numbers.push_back(fmt::format("{:0{}}", number, ends.front().size()));
    }
  }
  return numbers;
}

void expand_name(const std::string& done, std::string_view rest, std::vector<std::string>& hosts) {
  const std::size_t open = rest.find('[');
  const std::size_t close = rest.find(']', open);
  if (std::ssize(hosts) >= kMaxNodes) return;
  if (close == kNowhere) {
    hosts.push_back(done + std::string(rest));
    return;
  }
  for (const std::string& number : expand_ranges(rest.substr(open + 1, close - open - 1))) {
    expand_name(fmt::format("{}{}{}", done, rest.substr(0, open), number), rest.substr(close + 1), hosts);
  }
}

// pyxis passes on enroot's output, each line after its own label.
std::optional<LineMeaning> meaning_of_pyxis(std::string_view line) {
  if (has_any(line, {"spank: required plugin spank_pyxis.so", "Failed to invoke spank plugin stack"}))
    return LineMeaning::routine;
  if (!has(line, "pyxis:")) return std::nullopt;
  if (has_any(line, {"failed to import docker image", "failed to create container filesystem"}))
    return LineMeaning::image_failure;
  if (has_any(line, {"returned error code: 400", "returned error code: 401", "returned error code: 403",
                     "returned error code: 404", "Invalid image reference", "Unsupported architecture",
                     "[ERROR] No such file or directory"}))
    return LineMeaning::wrong_image;
  if (has(line, "pyxis:  ") || line.ends_with("pyxis:")) {
    const std::string_view from_enroot = line.substr(line.find("pyxis:"));
    return has_any(from_enroot, {"ERROR", "rror", "curl: ", "No space"}) ? LineMeaning::other : LineMeaning::routine;
  }
  const bool is_routine =
      has_any(line, {"pyxis: import", "pyxis: child ", "pyxis: printing ", "couldn't create enroot start",
                     "couldn't start container", "container was not started successfully by another task",
                     "unusual entrypoint"});
  return is_routine ? LineMeaning::routine : LineMeaning::other;
}

// A STEP line with no cause says nothing of the job: srun gets those too.
std::string_view state_announced_by(std::string_view line) {
  if (has(line, "srun: error: Node failure on")) return "NODE_FAIL";
  if (!has(line, "*** JOB ") && !has(line, "*** STEP ")) return "";
  if (has_any(line, {"DUE TO PREEMPTION", "DUE TO JOB REQUEUE"})) return "PREEMPTED";
  if (has(line, "DUE TO TIME LIMIT")) return "TIMEOUT";
  if (has(line, "DUE TO NODE FAILURE")) return "NODE_FAIL";
  return has(line, "*** JOB ") && has(line, " CANCELLED AT ") ? "CANCELLED" : "";
}

std::string_view state_by_exit(std::string_view line, bool ran_out_of_memory) {
  if (line.starts_with(kSetUpFailed)) return "FAILED";
  if (!line.starts_with(kAgentsEnded)) return "";
  if (line.substr(kAgentsEnded.size()) == "0") return "COMPLETED";
  return ran_out_of_memory ? "OUT_OF_MEMORY" : "FAILED";
}

}  // namespace

std::vector<JobRow> parse_rows(std::string_view text) {
  std::vector<JobRow> rows;
  for (std::string_view line : split(text, '\n')) {
    const auto next = [&](char end = '|') {
      const std::string_view field = trimmed(take_until(line, end));
      return std::string(field == "(null)" || field == "None assigned" ? "" : field);
    };
    const auto id = parse_number<std::int64_t>(next());
    const std::string state = next();  // sacct writes "CANCELLED by 1000".
    JobRow row{.id = id.value_or(0), .state = state.substr(0, state.find(' ')), .name = next()};
    if (!id || row.name.empty()) continue;
    row.was_cancelled_by_root = state == "CANCELLED by 0";
    const std::string status = next();  // squeue gives the raw status in 22.05, and since then code:signal.
    if (row.state == "FAILED" && (status == "253" || status == "0:125")) row.state = "OUT_OF_MEMORY";
    row.nodes = next();
    row.reason = next();
    // PrologFlags=ForceRequeueOnFail overrules --no-requeue.
    if (row.reason.starts_with("launch failed requeued")) row.state = kLaunchFailed;
    const bool was_preempted = next().find_first_of("0123456789") != kNowhere;  // Or it is N/A.
    if (was_preempted && (row.state == "FAILED" || row.state == "COMPLETED")) row.state = "PREEMPTED";
    row.partitions = next();
    row.excluded_nodes = next();
    row.constraint = next('\n');  // It can hold the separator.
    rows.push_back(std::move(row));
  }
  return rows;
}

Presence presence_in(std::string_view state) {
  const auto is_one_of = [&](std::initializer_list<std::string_view> states) {
    return std::ranges::count(states, state) > 0;
  };
  if (is_one_of({"PENDING", "CONFIGURING", "REQUEUED", "REQUEUE_FED", "REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT",
                 "EXPEDITING"})) {
    return Presence::pending;
  }
  if (is_one_of({"COMPLETING", "STAGE_OUT", "REVOKED"})) return Presence::ending;
  return ending_in(state).reason == EndReason::unknown ? Presence::running : Presence::ended;
}

JobEnding ending_in(std::string_view state) {
  struct FinalState {
    std::string_view name;
    EndReason reason;
    const char* summary;
  };
  static constexpr FinalState kFinalStates[] = {
      {"COMPLETED", EndReason::completed, ""},
      {"FAILED", EndReason::failed, ""},
      {"CANCELLED", EndReason::cancelled, "the job was cancelled in Slurm"},
      {"PREEMPTED", EndReason::preempted, "Slurm preempted the job"},
      {"TIMEOUT", EndReason::time_limit, "Slurm ended the job at its time limit"},
      {"DEADLINE", EndReason::deadline, "Slurm ended the job at its deadline"},
      {"OUT_OF_MEMORY", EndReason::out_of_memory, "Slurm killed a process for lack of host memory"},
      {"NODE_FAIL", EndReason::node_failure, "Slurm lost a node of the job"},
      {"BOOT_FAIL", EndReason::node_failure, "a node of the job did not boot"},
      {kLaunchFailed, EndReason::node_failure, "Slurm could not start the job on its nodes"},
      {"REVOKED", EndReason::node_failure,
       "Slurm gave the job to another cluster of its federation, where it did not begin"},
  };
  const auto* found = std::ranges::find(kFinalStates, state, &FinalState::name);
  if (found == std::end(kFinalStates)) return {};
  return {found->reason, found->summary, fmt::format("Slurm's state: {}", state)};
}

bool is_hopeless(std::string_view reason, bool has_several_partitions) {
  // The reason is then that of one partition, and another may only be busy.
  if (has_several_partitions) return has_any(reason, {"InvalidAccount", "InvalidQOS", "DependencyNeverSatisfied"});
  // Limits for a user, an account or a group free up as other jobs end. Those for one job never do.
  const bool is_limit_of_a_job =
      (reason.starts_with("QOSMax") || reason.starts_with("AssocMax")) && has_any(reason, {"PerJob", "PerNode"});
  return is_limit_of_a_job || reason.starts_with("QOSMin") ||
         has_any(reason,
                 {"PartitionNodeLimit", "PartitionTimeLimit", "PartitionConfig", "BadConstraints", "InvalidAccount",
                  "InvalidQOS", "AccountNotAllowed", "QOSNotAllowed", "MaxMemPerLimit", "DependencyNeverSatisfied",
                  "ReservationDeleted", "JobHoldMaxRequeue", "requeued held", "not permitted to use this partition"});
}

bool lacks_nodes(std::string_view reason) {
  return reason.starts_with("ReqNodeNotAvail") || reason.starts_with("Nodes required for job are DOWN");
}

std::vector<std::string> expand_hosts(std::string_view list) {
  std::vector<std::string> hosts;
  bool in_brackets = false;
  for (std::size_t start = 0, at = 0; at <= list.size(); ++at) {
    if (at < list.size() && (list[at] == '[' || list[at] == ']')) in_brackets = list[at] == '[';
    if (at < list.size() && (list[at] != ',' || in_brackets)) continue;
    if (at > start) expand_name("", list.substr(start, at - start), hosts);
    start = at + 1;
  }
  return hosts;
}

std::optional<std::int64_t> parse_job_id(std::string_view output) {
  std::optional<std::int64_t> id;
  for (const std::string_view line : split_fields(output, '\n')) {
    if (const auto number = parse_number<std::int64_t>(line.substr(0, line.find(';')))) id = number;
  }
  return id;
}

bool is_temporary_error(std::string_view errors) {
  return has_any(errors,
                 {"Unable to contact slurm controller", "timed out", "Zero Bytes were transmitted", "standby mode",
                  "temporarily", "queue full", "Unable to create job record", "SubmitJob", "Connection refused",
                  "Connection reset", "Transport endpoint", "Communication connection failure",
                  "Unexpected message received", "rate limit", "Rate limit exceeded"});
}

std::string complaint_in(std::string_view errors) {
  constexpr std::size_t kLongest = 400;
  constexpr std::string_view kLabel = "error: ";
  std::string complaint;
  for (std::string_view line : split_fields(errors, '\n')) {
    if (const std::size_t at = line.find(kLabel); at != kNowhere) line.remove_prefix(at + kLabel.size());
    if (!line.empty() && !has(complaint, line)) complaint.append(complaint.empty() ? "" : "; ").append(line);
  }
  return complaint.substr(0, kLongest);
}

BatchOutput parse_batch_output(std::string_view text) {
  constexpr std::string_view kPrologFailure = "error: Prolog failure on node ";
  BatchOutput output;
  std::string_view announced;
  std::string_view by_exit;
  bool agents_started = false;  // Set-up lines may call srun too.
  bool ran_out_of_memory = false;
  for (const std::string_view line : split(text, '\n')) {
    agents_started = agents_started || line.starts_with(kAgentsStart);
    if (agents_started) output.ended_nodes.merge(tasks_ended_by(line));
    ran_out_of_memory = ran_out_of_memory || has_any(line, {"oom-kill event", "oom_kill event"});
    if (announced.empty() || announced == "CANCELLED") {
      if (const auto state = state_announced_by(line); !state.empty()) announced = state;
    }
    if (const std::size_t at = line.find(kPrologFailure); at != kNowhere) {
      output.failed_prolog = trimmed(line.substr(at + kPrologFailure.size()));
    }
    if (line.starts_with(kAgentsEnded))
      output.srun_status = parse_number<int>(line.substr(kAgentsEnded.size())).value_or(0);
    if (by_exit.empty()) by_exit = state_by_exit(line, ran_out_of_memory);
  }
  output.state = announced.empty() ? by_exit : announced;
  return output;
}

std::set<int> tasks_ended_by(std::string_view line) {
  const std::size_t at = line.find(": task");
  if (!has(line, "srun: error: ") || at == kNowhere) return {};
  std::string_view list = line.substr(at + 2);
  list = list.substr(0, list.find(':'));
  std::set<int> tasks;
  for (const std::string& task : expand_ranges(list.substr(list.find(' ') + 1))) {
    tasks.insert(static_cast<int>(*parse_number<std::int64_t>(task)));
  }
  return tasks;
}

LineMeaning meaning_in(std::string_view line) {
  if (const auto meaning = meaning_of_pyxis(line)) return *meaning;
  if (has_any(line,
              {" CANCELLED AT ", "srun: got SIGCONT", "srun: forcing job termination", "srun: Job step aborted"}) ||
      (has(line, "srun: error: ") && line.ends_with(": Terminated")))
    return LineMeaning::termination;
  if (line == kSetUpBegins || line.starts_with(kAgentsStart) || line.starts_with(kAgentsEnded) ||
      line.starts_with("Try \"srun --help") || has(line, "lacks support for cpu binding") ||
      has(line, ": Exited with exit code")) {
    return LineMeaning::routine;
  }
  if (line.starts_with("srun: error:") && is_temporary_error(line)) return LineMeaning::outage;
  return has(line, "couldn't chdir") ? LineMeaning::missing_folder : LineMeaning::other;
}

}  // namespace meshci::executors
