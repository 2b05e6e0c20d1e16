#include <algorithm>
#include <map>
#include <set>

#include "analysis/triage/cause/stages.h"

namespace meshci::triage {
namespace {

constexpr std::size_t kMostCluesOfJob = 1 << 14;
constexpr std::size_t kFewestCluesOfFile = 8;

// Files are put in the order in which their endings are likely to have come about: a cause before what follows from it.
int precedence_of(const Clue* root) {
  if (root == nullptr) return 7;
  if (root->is_external(Category::preempted) || root->is_external(Category::node_failure)) return 0;
  if (root->is_resource_fault() && root->category != Category::cuda_error) return 1;
  const bool is_own = root->role == Role::cause || (root->role == Role::vague && !root->lacks_detail());
  if (is_own) return root->category == Category::crash || root->category == Category::network ? 3 : 2;
  if (root->is_timeout() || root->role == Role::waiting) return 4;
  return root->role == Role::symptom ? 5 : 6;
}

// Counts lines from the file's own cause, so that the causes of all files stand at the same moment.
void align(std::vector<Clue>& clues, Mark cause) {
  for (Clue& clue : clues) {
    for (Mark* mark : {&clue.first, &clue.last}) {
      mark->ordinary_lines -= cause.ordinary_lines;
      mark->steps -= cause.steps;
    }
  }
}

}  // namespace

void FileJoiner::add(ScannedLog file, const Origin& writer) {
  Part part{.writer = writer,
            .episode = last_episode(std::move(file.clues), file),
            .is_finished = file.is_finished(),
            .last_step = file.progress.last_number()};
  const Clue* root = root_cause(part.episode, false);
  part.precedence = precedence_of(root);
  if (root != nullptr) align(part.episode.clues, root->first);
  // A cause comes early among the errors that it sets off.
  const std::size_t room = std::max(kMostCluesOfJob / files_, kFewestCluesOfFile);
  if (part.episode.clues.size() > room) part.episode.clues.resize(room);
  std::vector<Clue>& survived = part.episode.survived;
  if (survived.size() > 1) survived.erase(survived.begin(), survived.end() - 1);
  part.episode.clues.shrink_to_fit();
  survived.shrink_to_fit();
  parts_.push_back(std::move(part));
  merge(std::move(file));
}

void FileJoiner::merge(ScannedLog file) {
  if (!job_) {
    job_.emplace(std::move(file));
    return;
  }
  ScannedLog& job = *job_;
  job.rank_map = std::move(file.rank_map);
  job.lost_reports = job.lost_reports || file.lost_reports;
  job.settings.merge(file.settings);
  if (job.program.empty()) job.program = file.program;
  if (job.start.size() < 2 * kStartBytes) job.start += "\n" + file.start;
  const auto worth = [](const Progress& progress) {
    return std::pair(progress.non_finite_loss().has_value(), progress.steps());
  };
  if (worth(file.progress) > worth(job.progress)) job.progress = std::move(file.progress);
}

std::pair<ScannedLog, Episode> FileJoiner::finish() && {
  std::set<Origin> finished;
  std::map<Origin, std::optional<std::int64_t>> last_steps;
  for (const Part& part : parts_) {
    if (part.is_finished) finished.insert(part.writer);
    last_steps[part.writer] = std::max(last_steps[part.writer], part.last_step);
  }
  std::ranges::stable_sort(parts_, {}, &Part::precedence);
  Episode joined;
  for (Part& part : parts_) {
    // Standard error ends with whatever went wrong last, however long the process then ran.
    const bool went_on =
        finished.contains(part.writer) && std::ranges::none_of(part.episode.clues, [](const Clue& clue) {
          return is_death(clue) || clue.is_resource_fault();
        });
    std::ranges::move(part.episode.survived, std::back_inserter(joined.survived));
    for (Clue& clue : part.episode.clues) {
      clue.origin.rank = job_->rank_map.rank_of(clue.origin);
      if (!clue.after_step) clue.after_step = last_steps[part.writer];
      (went_on ? joined.survived : joined.clues).push_back(std::move(clue));
    }
  }
  job_->success = finished.empty() ? std::nullopt : std::optional(job_->end);
  return {std::move(*job_), std::move(joined)};
}

}  // namespace meshci::triage
