#include "analysis/triage/job_files.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "analysis/triage/rules/pattern.h"

namespace meshci::triage {
namespace {

// What one path says.
struct NamedFile {
  JobFile file;
  std::string job;  // Files for which it is equal are one job's.
  bool is_errors = false;
  std::string launcher;  // The folder of one node's torchrun.
  int attempt = 0;
  std::optional<int> number;  // What follows the word "rank".
  std::string process;        // `job`, if that number is no process's rank.
};

// Replaces the words for the two streams, as in job.err, job.e12, error_12.txt or err/12.log.
std::string without_stream(std::string tail, bool& is_errors) {
  static const Pattern errors(R"((?i)(^|[^a-z])(?:(?:std)?err|errors?)($|[^a-z])|(\.)e(\d+)$)");
  static const Pattern output(R"((?i)(^|[^a-z])(?:(?:std)?out|outputs?)($|[^a-z])|(\.)o(\d+)$)");
  static const Pattern plain(R"(\.(?:log|txt)$)");
  // A name that has both words, such as output.err, is of standard error.
  is_errors = errors.is_in(tail.substr(tail.rfind('/') + 1)) || (errors.is_in(tail) && !output.is_in(tail));
  // A second pass finds a word that shares its separator with the one before.
  for (int pass = 0; pass < 2; ++pass) {
    for (const Pattern* word : {&errors, &output}) RE2::GlobalReplace(&tail, *word, R"(\1\3*\2\4)");
  }
  RE2::Replace(&tail, plain, ".*");
  return tail;
}

NamedFile named_file(const std::string& path) {
  static const Pattern packed(R"(\.(?:gz|zst)$)");
  static const Pattern torchrun(R"(^(.*)/attempt_(\d{1,6})/(\d{1,4})/std(?:out|err)\.log$)");
  static const Pattern own_suffix(R"(_[a-z0-9_]{8}$)");
  static const Pattern submitit(R"(^(.*/\d+(?:_\d+)?)_(\d{1,6})_log\.(?:out|err)$)");
  static const Pattern rank(R"((?i)(^|[^a-z])(local|node|global|)[._-]?rank[._=-]?(\d{1,6})($|\D))");

  std::error_code no_working_folder;
  const std::filesystem::path whole = std::filesystem::absolute(path, no_working_folder).lexically_normal();
  const std::string above = whole.parent_path().parent_path();
  std::string tail = whole.string().substr(above.size());
  RE2::Replace(&tail, packed, "");
  NamedFile named{{path}};
  std::string general = without_stream(tail, named.is_errors);
  int number = 0;
  if (torchrun.is_in(above + tail, &named.launcher, &named.attempt, &number)) {
    named.file.writer.local = number;
    // Each node adds a suffix of its own to the job's id. Jobs that are given no id are all called "none".
    named.job = named.launcher;
    RE2::Replace(&named.job, own_suffix, "");
    if (named.job.ends_with("/none")) named.job = named.launcher;
  } else if (submitit.is_in(above + tail, &named.job, &number)) {
    named.file.writer.task = number;
  } else {
    std::string kind;
    if (rank.is_in(general, static_cast<void*>(nullptr), &kind, &number)) {
      named.number = number;
      named.process = above + general;
      (kind == "local"  ? named.file.writer.local
       : kind == "node" ? named.file.writer.task
                        : named.file.writer.rank) = number;
      RE2::GlobalReplace(&general, rank, R"(\1\2rank*\4)");
    }
    named.job = above + general;
  }
  return named;
}

// Names such as lora_rank8 and lora_rank16 are of different jobs. A job's ranks begin at 0 or follow each other.
void part_other_ranks(std::vector<NamedFile>& files) {
  std::map<std::string, std::set<int>> numbers;
  for (const NamedFile& one : files) {
    if (one.number) numbers[one.job].insert(*one.number);
  }
  for (NamedFile& one : files) {
    if (!one.number) continue;
    const std::set<int>& all = numbers.at(one.job);
    if (all.size() > 1 && (all.contains(0) || *all.rbegin() - *all.begin() < std::ssize(all))) continue;
    one.job = one.process;
    one.file.writer = {};
  }
}

// Ray's other files are its own components' diaries, in which errors are routine.
void join_rays_folders(std::vector<NamedFile>& files) {
  static const Pattern worker(R"((?:^|/)worker-[0-9a-f]{8,}-(?:\w+-)?\d+\.(?:out|err)$)");
  static const Pattern kept(R"((?:^|/)(?:job-driver-[^/]*\.log|(?:raylet|gcs_server)\.(?:out|err))$)");
  static const Pattern diary(
      R"((?:^|/)(?:python-core-|dashboard|(?:log_)?monitor\.|runtime_env|debug_state|ray_client|event_|io-worker|agent-|)"
      R"((?:raylet|gcs_server)\.|ray_process_exit)[^/]*$)");
  const auto folder_of = [](const NamedFile& one) {
    return std::filesystem::path(one.file.path).parent_path().string();
  };
  std::set<std::string> folders;
  for (const NamedFile& one : files) {
    if (worker.is_in(one.file.path)) folders.insert(folder_of(one) + "/");
  }
  std::erase_if(files, [&](const NamedFile& one) {
    const auto holds = [&](const std::string& folder) { return (folder_of(one) + "/").starts_with(folder); };
    return std::ranges::any_of(folders, holds) && diary.is_in(one.file.path) && !kept.is_in(one.file.path);
  });
  for (NamedFile& one : files) {
    const std::string folder = folder_of(one) + "/";
    if (folders.contains(folder) && (worker.is_in(one.file.path) || kept.is_in(one.file.path))) one.job = folder;
  }
}

JobFiles files_of_job(std::vector<NamedFile> job) {
  std::map<std::string, int> last_attempts;
  for (const NamedFile& one : job) last_attempts[one.launcher] = std::max(last_attempts[one.launcher], one.attempt);
  std::erase_if(job, [&](const NamedFile& one) { return one.attempt < last_attempts[one.launcher]; });
  last_attempts.erase("");
  // The nodes are numbered only to tell their local ranks apart.
  for (NamedFile& one : job) {
    if (last_attempts.size() > 1 && !one.launcher.empty())
      one.file.writer.task = static_cast<int>(std::distance(last_attempts.begin(), last_attempts.find(one.launcher)));
  }
  std::ranges::stable_sort(job, {}, [](const NamedFile& one) { return std::tie(one.file.writer, one.is_errors); });
  JobFiles files;
  files.reserve(job.size());
  for (NamedFile& one : job) files.push_back(std::move(one.file));
  return files;
}

// a.log and a.out, or a file that is named twice, are not one process's two streams.
bool has_twins(const std::vector<NamedFile>& job) {
  std::set<std::tuple<std::string, int, Origin, bool>> streams;
  for (const NamedFile& one : job) streams.emplace(one.launcher, one.attempt, one.file.writer, one.is_errors);
  return streams.size() < job.size() && !job.front().job.ends_with('/');
}

std::vector<NamedFile> named_files(const std::vector<std::string>& paths) {
  std::vector<NamedFile> files;
  files.reserve(paths.size());
  for (const std::string& path : paths) files.push_back(named_file(path));
  part_other_ranks(files);
  join_rays_folders(files);
  return files;
}

}  // namespace

std::vector<JobFiles> jobs_among(const std::vector<std::string>& paths) {
  std::vector<NamedFile> files = named_files(paths);
  // With train.out beside them, train.log is not the standard output that goes with train.err.
  std::map<std::string, std::vector<NamedFile>> by_job;
  for (const NamedFile& one : files) by_job[one.job].push_back(one);
  const auto is_plain = [](const NamedFile& one) {
    return !one.is_errors && one.file.writer == Origin() &&
           (one.file.path.ends_with(".log") || one.file.path.ends_with(".txt"));
  };
  std::set<std::string> joined;
  for (auto& [name, job] : by_job) {
    if (has_twins(job)) std::erase_if(job, is_plain);
    if (job.size() < 2 || has_twins(job)) continue;
    for (const NamedFile& one : job) joined.insert(one.file.path);
  }
  std::vector<JobFiles> jobs;
  for (const NamedFile& one : files) {
    if (!joined.contains(one.file.path)) {
      jobs.push_back({{one.file.path}});
    } else if (auto job = by_job.extract(one.job)) {
      jobs.push_back(files_of_job(std::move(job.mapped())));
    }
  }
  return jobs;
}

JobFiles as_one_job(const std::vector<std::string>& paths) { return files_of_job(named_files(paths)); }

}  // namespace meshci::triage
