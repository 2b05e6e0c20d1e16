#pragma once

// Plans and pipelines at a commit that is not checked out. The recipes and scopes are the commit's. The clusters and
// triage rules are today's, since an old commit's may be gone, and so are the files that git does not track.

#include <set>
#include <string>
#include <vector>

#include "common/core/plan.h"
#include "server/operations/request.h"
#include "store/sql/state_dir.h"

namespace meshci::operations {

Result<Planned> plan_commit(Request request, const std::string& revision, const store::StateDir& state);

// The jobs that the request names, turned off or not, less those that they only need. They are today's, or if there are
// none then those of the first of these revisions that has some.
Result<Planned> plan_named_jobs(Request request, const std::vector<std::string>& revisions,
                                const store::StateDir& state);

// Some jobs that a diff or a bisection runs at several commits.
struct Rerun {
  Request request;            // Of the tree as it is today.
  std::set<JobKey> keys;      // Of the jobs that the request names. If a commit lacks any, the names count too.
  std::string variable;       // "NAME=value", for those jobs.
  std::string todays_recipe;  // The name of a copy that keep_recipes made. Empty for each commit's own recipes.
};

// The plan has no job if the commit has none of those.
Result<Planned> plan_rerun(const Rerun& rerun, const std::string& commit, const store::StateDir& state);
NewPipeline prepare_rerun(const Rerun& rerun, const std::string& commit, Planned planned, const store::StateDir& state,
                          Time now);

struct RecipeChoice {
  std::string todays_recipe;           // As in Rerun.
  std::vector<Result<Planned>> plans;  // With that recipe, one for each commit.

  bool has_jobs() const;  // At any of the commits.
};

// Chooses today's recipe if the user asks for it, or if only with it does any of these commits have the jobs. For the
// service, whose tree may be a mirror, today's recipe is that of the revision `newest`.
Result<RecipeChoice> choose_recipe(Rerun rerun, const std::vector<std::string>& commits, const std::string& newest,
                                   bool is_asked, const store::StateDir& state);

// todays_recipe.cpp: A recipe that is run at commits which lack it, or have another version of it.

// Copies what these jobs take from `tree`, so that later edits change no run. Returns the copy's name, which depends
// only on its contents. A recipe in Python may hold the very code that is tested, so it replaces a commit's own only if
// the user has asked for that.
Result<std::string> keep_recipes(const std::vector<PlannedJob>& jobs, const platform::Path& tree, bool is_asked,
                                 const store::StateDir& state);

// Puts such a copy into a commit's files. The recipes, and the files that list them, replace the commit's. A file that
// a recipe names, such as its script, is added only if the commit lacks it: the commit's own code is what is tested.
void lay_recipes_over(const platform::Path& exported, const std::string& name, const store::StateDir& state);

}  // namespace meshci::operations
