#pragma once

// How git reaches a repository elsewhere, and with whose credentials.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/platform/process.h"

namespace meshci::operations {

class FetchError : public EnvironmentError {
 public:
  using EnvironmentError::EnvironmentError;
};

struct GitToken {
  std::string origin;  // No other server is given it.
  std::string user;
  std::function<std::string()> value;  // It is asked for at each use, since an App's lasts an hour.
};

struct Remote {
  std::string url;
  std::string ca_file;  // All the authorities to trust. Empty for the system's.
  std::optional<GitToken> token;
  bool is_anonymous = false;  // It has neither the token, nor the account's keys and settings.
};

// The scheme, host and port, as in "https://host:8443". Empty if it is not an HTTP URL.
std::string origin_of_url(const std::string& url);

// Without the user and password of each URL in the text.
std::string without_logins(std::string text);

// A submodule's URL may be relative to its parent's.
std::string resolved_url(std::string parent, std::string_view url);

// Runs a git command, which knows the remote as `origin`. `git.variables` are added to the process's own. If the token
// does not reach the repository, the account's own credentials may. Throws a FetchError that begins with `what`.
void run_with_remote(const Remote& remote, const platform::Command& git, const std::string& what);

// Does nothing if there is one already.
void make_bare_repository(const platform::Path& repository);

// Fetches the branches and tags, and one more refspec if that is given, into a bare repository.
void fetch(const platform::Path& repository, const Remote& remote, const std::string& extra_ref = "");

}  // namespace meshci::operations
