#include "scheduler/workspace/job_folders.h"

#include <fmt/core.h>

#include "common/platform/tree.h"
#include "scheduler/policy/moves.h"

namespace meshci::workspace {
namespace {

namespace fs = std::filesystem;

// The folder is named in a container's list of mounts, where a comma and most other signs have a meaning.
std::string mountable(const std::string& job) {
  std::string name;
  for (const char letter : job) {
    const auto code = static_cast<unsigned char>(letter);
    const bool is_plain = std::isalnum(code) != 0 || std::string_view("_-./=").find(letter) != std::string_view::npos;
    name += is_plain ? std::string(1, letter) : letter == ',' ? "+" : fmt::format("@{:02X}", code);
  }
  return name;
}

// A failure is ignored, since the job can run without the link.
void try_to_link(const platform::Path& link, const platform::Path& target) {
  std::error_code ignored;
  fs::create_directories(link.parent_path(), ignored);
  fs::remove(link, ignored);
  fs::create_directory_symlink(target, link, ignored);
}

// A job may have put a link in the place of any of its folders.
bool has_no_link_in_it(const platform::Path& path, const platform::Path& top) {
  std::error_code error;
  return fs::canonical(path, error) == fs::canonical(top, error) / path.lexically_relative(top) && !error;
}

// It goes up as far as `top`, since a job's name may hold slashes.
void remove_empty_folders(platform::Path path, const platform::Path& top) {
  while (path != top && path.has_relative_path() && (::rmdir(path.c_str()) == 0 || errno == ENOENT)) {
    path = path.parent_path();
  }
}

void tidy_output(const JobFolder& folder, const platform::Path& workspace, const platform::Path& attempts) {
  if (!has_no_link_in_it(folder.output(), workspace)) return;
  std::error_code ignored;
  for (const platform::Path& entry : platform::entries_of(folder.output())) {
    if (fs::read_symlink(entry, ignored).parent_path().parent_path() == attempts) fs::remove(entry, ignored);
  }
  remove_empty_folders(folder.output(), workspace);
}

void unlink_base(const JobFolder& folder, const std::string& base, const platform::Path& workspace) {
  const platform::Path link = folder.outputs() / base;
  std::error_code ignored;
  if (!has_no_link_in_it(link.parent_path(), workspace) || !fs::is_symlink(link, ignored)) return;
  fs::remove(link, ignored);
  remove_empty_folders(link.parent_path(), folder.outputs());
}

}  // namespace

JobFolder job_folder(const platform::Path& workspace, const Job& job, const Attempt& attempt) {
  return {workspace / "jobs" / mountable(job.plan.name) / std::to_string(attempt.number), job.plan.name};
}

std::optional<JobFolder> base_folder(const platform::Path& workspace, const Pipeline& pipeline, const Job& job) {
  const Job* base = policy::base_of(pipeline, job);
  if (base == nullptr) return std::nullopt;
  if (base->last_attempt() != nullptr) {
    JobFolder folder = job_folder(workspace, *base, *base->last_attempt());
    if (platform::is_present(folder.path)) return folder;
  }
  return JobFolder{workspace, base->plan.name};  // An earlier release ran it, and wrote where the link now goes.
}

void make_job_folder(const platform::Path& workspace, const Pipeline& pipeline, const Job& job, const Work& work,
                     const AttemptDir& dir) {
  const JobFolder folder = job_folder(workspace, job, *job.last_attempt());
  const JobFolder draft{folder.path.string() + ".new", folder.job};
  fs::create_directories(draft.output());
  // Automodel's launchers look for it beside their own.
  if (const auto base = base_folder(workspace, pipeline, job)) try_to_link(draft.outputs() / base->job, base->output());
  // The dumps then go where the agents wait for them.
  for (const std::string& dumps : work.dump_folders) {
    fs::create_directories(dir.flight_recorder());
    try_to_link(draft.output() / dumps, dir.flight_recorder());
  }
  const platform::Path latest = JobFolder{workspace, folder.job}.output();
  try_to_link(latest, folder.output().lexically_relative(latest.parent_path()));
  fs::rename(draft.path, folder.path);
}

void keep_what_was_added(const AttemptDir& dir, const platform::Path& snapshot, const JobFolder& folder) {
  std::error_code ignored;
  // Without the folder no command has started. Without the snapshot, all would seem added.
  if (!platform::is_present(folder.path) || !platform::is_present(snapshot)) return;
  if (platform::keep_only_changes(dir.checkout(), snapshot)) fs::rename(dir.checkout(), folder.added(), ignored);
}

void tidy_job_folders(const platform::Path& workspace, const Pipeline& pipeline, const platform::Path& attempts) {
  for (const Job& job : pipeline.jobs) {
    for (const Attempt& attempt : job.attempts) {
      const JobFolder folder = job_folder(workspace, job, attempt);
      if (job.plan.needs) unlink_base(folder, *job.plan.needs, workspace);
      tidy_output(folder, workspace, attempts);
    }
    const JobFolder latest{workspace, job.plan.name};
    if (std::error_code ignored; !platform::is_present(latest.output())) {
      fs::remove(latest.output(), ignored);
      remove_empty_folders(latest.output().parent_path(), workspace);
    }
    tidy_output(latest, workspace, attempts);
  }
}

}  // namespace meshci::workspace
