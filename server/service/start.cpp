#include "server/service/start.h"

#include <fmt/core.h>

#include "common/platform/clock.h"
#include "common/platform/git.h"
#include "scheduler/workspace/workspace.h"
#include "server/operations/start.h"
#include "server/service/log.h"

namespace meshci::service {

Result<Commit> commit_of(const ServedProject& project, const std::string& revision) {
  const std::string wanted = revision.empty() ? project.branch : revision;
  if (wanted.empty()) {
    const auto head = platform::git_state(project.tree);
    const bool is_tracked = head && !platform::git(project.tree, {"ls-tree", "HEAD"}).value_or("").empty();
    return is_tracked ? Commit{head->commit, head->branch} : Commit{};
  }
  // git itself would take a tag of the same name first.
  const std::string ref = "refs/heads/" + wanted;
  if (const auto hash = platform::git(project.tree, {"show-ref", "--verify", "--hash", "--", ref.c_str()}))
    return Commit{hash, wanted};
  if (const auto hash = platform::git_commit_of(project.tree, wanted)) return Commit{*hash};
  return fail({.message = fmt::format("project {} has no commit '{}'", project.name, wanted),
               .fix = "name a branch, tag or commit that has been pushed"});
}

std::string own_branch(const ServedProject& project) {
  return project.branch.empty() ? commit_of(project, "").value().branch : project.branch;
}

void refresh(const ServedProject& project, const std::string& extra_ref) {
  if (project.mirror) operations::fetch(project.tree, project.mirror->remote, extra_ref);
}

Result<Started> start(Hub& hub, store::Store& store, operations::Request request, const Commit& commit, Purpose purpose,
                      const Trigger& trigger) {
  const auto earlier = [&] { return trigger.key ? store.service.started_under(*trigger.key) : std::nullopt; };
  if (const auto found = earlier()) return Started{found->first};
  if (hub.is_disk_full) throw DiskFull();
  request.purpose = purpose;
  request.commit = commit.hash;
  if (!request.branch) request.branch = commit.branch;
  request.trigger = trigger;
  const auto prepared = operations::start(request, store, platform::now());
  if (!prepared) return fail(prepared.error());
  const NewPipeline& pipeline = prepared->pipeline;
  try {
    auto [id, attendance] = store.pipelines.add(pipeline);
    hub.attend(id, std::move(attendance));
    log(Level::info, "pipeline_started",
        {{"pipeline", id},
         {"project", pipeline.project},
         {"scope", pipeline.scope},
         {"commit", pipeline.source.commit},
         {"by", trigger.by}});
    for (const InputError& warning : prepared->warnings)
      log(Level::warning, "pipeline_warning", {{"pipeline", id}, {"error", warning.message}, {"fix", warning.fix}});
    return Started{id, true};
  } catch (const store::DatabaseError&) {
    workspace::tidy_workspaces(store.state(), pipeline);
    if (const auto found = earlier()) return Started{found->first};  // Another thread was quicker with the same key.
    throw;
  }
}

}  // namespace meshci::service
