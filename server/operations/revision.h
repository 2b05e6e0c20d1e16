#pragma once

// A pipeline at a commit that is not checked out.

#include <set>
#include <string>

#include "server/operations/request.h"
#include "store/sql/store.h"

namespace meshci::operations {

struct Revision {
  Request request;  // Of the tree as it is today.
  std::string commit;
  std::set<JobKey> keys;  // Of the jobs that the request names. If the commit lacks any, the names count too.
  Purpose purpose = Purpose::comparison;
  std::string variable;       // "NAME=value", for its jobs.
  std::string todays_recipe;  // See keep_todays_recipe. Empty for the commit's own.
};

// The jobs that the request names, turned off or not, less those that they only need. They are today's, or if there are
// none then those of the first of these revisions that has some.
Result<Planned> plan_named_jobs(Request request, const std::vector<std::string>& revisions,
                                const store::StateDir& state);

// Keeps a copy of the recipes of the jobs that the request names, and returns its name. The service takes them from
// `newest`, since its tree may be a mirror.
Result<std::string> keep_todays_recipe(Request request, const std::string& newest, bool is_asked,
                                       const store::StateDir& state);

// Whether the commit has any of the jobs.
bool has_jobs(const Revision& revision, const store::StateDir& state);

Result<Planned> plan_commit(Request request, const std::string& revision, const store::StateDir& state);

// As `meshci run` would make it: of the request's commit, or with none of the tree as it is.
Result<Pipeline> prepare_served(const Request& request, const store::Store& store, Time now);

// The recipes and scopes are the commit's. The clusters and triage rules are today's, since an old commit's may be
// gone, and so is what git does not track. The pipeline has no job if the commit has none of those.
Result<Pipeline> prepare_revision(const Revision& revision, const store::StateDir& state, Time now);

}  // namespace meshci::operations
