#pragma once

// Writes out a commit's files, with those of its submodules and of Git LFS. It changes no index, file or ref of the
// user's.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/operations/remote.h"
#include "store/sql/state_dir.h"

namespace meshci::operations {

// What the operator has said of a project that the service mirrors.
struct Mirror {
  Remote remote;
  std::string branch;
  std::vector<std::string> skipped;          // Pathspecs of the submodules and LFS files that are not fetched.
  std::map<std::string, std::string> links;  // Where each of the project's `link` paths leads.
};

// A pull request must not choose what is fetched with the service's credentials. These choose for it.
struct TrustedSources {
  std::string commit;             // Of its base branch. Its .gitmodules and .lfsconfig count. It may be empty.
  std::vector<std::string> urls;  // The operator's.
};

struct ExportRequest {
  platform::Path tree;  // The user's, or a mirror.
  std::string commit;
  const Mirror* mirror = nullptr;
  std::optional<TrustedSources> trusted;  // Set for a pull request's commit.
};

struct Export {
  platform::Path tree;               // It is deeper than the folder if the user's is not the repository's root.
  std::vector<InputError> warnings;  // Of what was left out.
};

// `into` is a new folder. Throws a FetchError if a remote fails or does not answer.
Result<Export> export_commit(const ExportRequest& request, const platform::Path& into, const store::StateDir& state);

// Adds the mirror's links to an export. The commit's own files stay, and nothing is written through one of its links.
void add_links(const platform::Path& exported, const Mirror& mirror);

}  // namespace meshci::operations
