#pragma once

// What is kept of each attempt, in its pipeline's folder:
//
//   jobs/<job>/<attempt>/output/<job>/   its output folder
//                        output/<base>   a link to that of the job which it needs
//                        added/          what it added to its tree or changed there, once it has ended
//   output/<job>                         a link to the output folder of the job's last attempt
//
// No output folder ever moves or is used again, since checkpoints hold paths, and a lost node may go on writing.

#include "common/core/launch.h"
#include "common/core/pipeline.h"
#include "common/platform/files.h"

namespace meshci::workspace {

// The folder of one attempt.
struct JobFolder {
  platform::Path path;
  std::string job;

  platform::Path outputs() const { return path / "output"; }  // All of this folder that the job may write to.
  platform::Path output() const { return outputs() / job; }
  platform::Path added() const { return path / "added"; }
};

JobFolder job_folder(const platform::Path& workspace, const Job& job, const Attempt& attempt);

// The folder of the job which this one needs, if it needs one.
std::optional<JobFolder> base_folder(const platform::Path& workspace, const Pipeline& pipeline, const Job& job);

// Makes the folder of the job's last attempt. It appears whole or not at all.
void make_job_folder(const platform::Path& workspace, const Pipeline& pipeline, const Job& job, const Work& work,
                     const AttemptDir& dir);

// Moves what an attempt wrote in its tree to its folder. It may be called again.
void keep_what_was_added(const AttemptDir& dir, const platform::Path& snapshot, const JobFolder& folder);

// For a pipeline that has ended: removes the folders that hold nothing, and the links that lead nowhere.
void tidy_job_folders(const platform::Path& workspace, const Pipeline& pipeline, const platform::Path& attempts);

}  // namespace meshci::workspace
