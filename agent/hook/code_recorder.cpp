#include "agent/hook/code_recorder.h"

#include <fcntl.h>

#include <fstream>

#include "agent/hook/code_evidence.h"
#include "agent/hook/record_lines.h"
#include "agent/system/variables.h"

namespace meshci::agent {
namespace {

constexpr std::size_t kMostCodeFiles = 50'000;
constexpr std::size_t kMostCodeFileBytes = 64 << 20;

struct RecordedNode {
  HookFolder hook;
  platform::Path tree;
  std::vector<int> ranks;  // It is empty if the command starts its own.
};

std::vector<int> ranks_of(const Launch& launch, int node) {
  std::vector<int> ranks(launch.launcher == Launcher::node ? 0 : launch.ranks_per_node);
  for (int rank = node * launch.ranks_per_node; int& one : ranks) one = rank++;
  return ranks;
}

std::optional<std::string> real_name_in(const platform::Path& real_tree, const platform::Path& path) {
  const platform::Path real = platform::real_path(real_tree / path);
  if (!platform::is_within(real, real_tree)) return std::nullopt;
  return real.lexically_relative(real_tree);
}

std::vector<platform::Path> code_files_of(const HookFolder& hook) {
  std::vector<platform::Path> files = platform::entries_of(hook.records());
  std::erase_if(files, [](const platform::Path& file) { return file.extension() != ".code"; });
  return files;
}

void check_hook(const RecordedNode& node, CodeRecord& record) {
  if (!platform::is_present(node.hook.intact())) {
    const std::string text = read_record(node.hook.failure(), 200);
    const std::string why = fields_of(text.substr(0, text.find('\n')))[0];
    record.add_gap(RecordGap::recorder_failed, why.empty() ? "the record could not be written" : why);
  }
  const std::vector<JobPython> pythons = hooked_pythons(node.hook);
  if (pythons.empty()) record.add_gap(RecordGap::no_python, "no Python was recorded");
  std::set<std::optional<std::string>> recorded;
  for (const JobPython& python : pythons) recorded.insert(value_of(python.call.variables, "RANK"));
  for (const int rank : node.ranks) {
    if (!recorded.contains(std::to_string(rank)))
      record.add_gap(RecordGap::unrecorded, "no Python of rank " + std::to_string(rank) + " was recorded");
  }
}

void read_code_files(const HookFolder& hook, CodeEvidence& evidence, CodeRecord& record) {
  const std::vector<platform::Path> files = code_files_of(hook);
  if (files.size() > kMostCodeFiles) return record.add_gap(RecordGap::too_large, "the job started too many Pythons");
  // There a write that the server refuses seems to succeed, and only a sync tells.
  const bool is_remote = platform::network_file_system(hook.path).has_value();
  for (const platform::Path& file : files) {
    if (is_remote && ::fsync(platform::open_file(file, O_WRONLY | O_NONBLOCK | O_NOFOLLOW).get()) != 0)
      platform::throw_errno("store a Python's record");
    const std::string text = platform::read_range(file, 0, kMostCodeFileBytes).value_or("");
    if (text.size() == kMostCodeFileBytes) record.add_gap(RecordGap::too_large, "a Python's record is too large");
    evidence.add(text);
  }
  for (const HookFolder& neighbour : hook.neighbours()) {
    for (const platform::Path& file : code_files_of(neighbour))
      evidence.add_neighbours(read_record(file, kMostCodeFileBytes));
  }
}

CodeRecord make_record(const RecordedNode& node, const TreeListing& listing, const Openings& openings) {
  CodeRecord record;
  check_hook(node, record);
  if (openings.overflowed) record.add_gap(RecordGap::too_large, "files were opened faster than they could be counted");
  const platform::Path tree = platform::real_path(node.tree);
  CodeEvidence evidence(listing, [&](const std::string& path) { return real_name_in(tree, path); });
  read_code_files(node.hook, evidence, record);
  record.add(evidence.record(openings.counts));
  return record;
}

}  // namespace

CodeRecorder::CodeRecorder(const Launch& launch, const AttemptDir& dir, int node, const HookFolder& hook) {
  try {
    auto listing = saved_tree_listing(dir);
    if (!listing) throw EnvironmentError("the tree could not be listed");
    watch_ = std::make_shared<TreeWatch>(launch.checkout, std::move(*listing));
  } catch (const EnvironmentError& error) {
    why_none_ = error.what();
    return;
  }
  const auto task = std::make_shared<std::packaged_task<CodeRecord()>>(
      [watch = watch_, recorded = RecordedNode{hook, launch.checkout, ranks_of(launch, node)},
       ended = job_ended_.get_token()] { return make_record(recorded, watch->listing(), watch->watch(ended)); });
  record_ = task->get_future();
  thread_.emplace([task](const std::stop_token& /*stop*/) { (*task)(); }, std::chrono::seconds(0));
}

CodeRecord CodeRecorder::take() {
  try {
    if (thread_ && thread_->done()) return record_.get();
  } catch (const std::exception& error) {
    why_none_ = error.what();
  }
  return {.gap = RecordGap::recorder_failed, .gap_detail = why_none_};
}

void note_own_listing(const HookFolder& hook, const platform::Path& tree, const std::vector<platform::Path>& folders) {
  const platform::Path real_tree = platform::real_path(tree);
  std::string lines;
  for (const platform::Path& folder : folders) {
    const auto name = real_name_in(real_tree, folder);
    if (name && name->find_first_of("\\\t\n") == std::string::npos) lines += "loaded\t" + *name + "\n";
  }
  if (!lines.empty()) std::ofstream(hook.records() / "agent.code", std::ios::app) << lines;
}

}  // namespace meshci::agent
