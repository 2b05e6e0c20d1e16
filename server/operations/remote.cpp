#include "server/operations/remote.h"

#include <fcntl.h>
#include <sys/file.h>

#include <fmt/core.h>
#include <re2/re2.h>

#include "common/logs/mask.h"
#include "common/logs/text.h"
#include "common/platform/random.h"
#include "scheduler/workspace/workspace.h"

namespace meshci::operations {
namespace {

constexpr std::chrono::minutes kFetchLimit{30};
constexpr std::size_t kMostErrorBytes = 500;

// The token stays in the environment, under a name without GIT_, since git-lfs copies those into its log files. A token
// that was refused is not given again, or git-lfs would try it without end.
constexpr const char* kCredentialHelper =
    R"(!f() { case $1 in erase) : >"$MESHCI_FETCH_REFUSED" ;; get) [ -e "$MESHCI_FETCH_REFUSED" ] || )"
    R"(printf 'username=%s\npassword=%s\n' "$MESHCI_FETCH_USER" "$MESHCI_FETCH_TOKEN" ;; esac; }; f)";

// With no home folder there are no .netrc, credential helpers or rewritten URLs.
Variables anonymous_variables() {
  Variables variables = platform::own_variables();
  std::erase_if(variables,
                [](const auto& one) { return one.first != "PATH" && !workspace::is_for_network(one.first); });
  variables.insert({{"HOME", "/dev/null"}, {"GIT_CONFIG_NOSYSTEM", "1"}, {"GIT_ALLOW_PROTOCOL", "http:https"}});
  return variables;
}

void add_setting(platform::Command& git, const std::string& setting) {
  git.argv.insert(git.argv.begin() + 1, {"-c", setting});
}

// Returns what git said, if it failed.
std::optional<std::string> fault_of(const Remote& remote, const std::string& url, platform::Command git) {
  for (const char* setting : {"protocol.ext.allow=never", "http.lowSpeedLimit=1000", "http.lowSpeedTime=60"})
    add_setting(git, setting);
  add_setting(git, "remote.origin.url=" + url);
  Variables variables = git.variables.value_or(Variables());
  variables["GIT_TERMINAL_PROMPT"] = "0";
  if (!remote.ca_file.empty()) variables["GIT_SSL_CAINFO"] = remote.ca_file;
  variables.merge(remote.is_anonymous ? anonymous_variables() : platform::own_variables());
  git.variables = variables;
  platform::Captured done = platform::capture(std::move(git), kFetchLimit);
  if (done.ok()) return std::nullopt;
  logs::Mask(logs::secrets_in(variables)).apply(done.errors);
  return replace_all(std::string(trimmed(done.errors)), "\n", " ");
}

// Submodules are often named by their SSH addresses, which a token cannot use. Empty if it is on another server.
std::string url_for_token(const std::string& url, const std::string& origin) {
  if (origin_of_url(url) == origin) return url;
  std::string host;
  std::string path;
  const bool is_ssh = RE2::FullMatch(url, R"(ssh://\w+@([\w.-]+)(?::\d+)?/(.+))", &host, &path) ||
                      RE2::FullMatch(url, R"(\w+@([\w.-]+):/?(.+))", &host, &path);
  const bool is_there = is_ssh && RE2::FullMatch(origin, "https?://" + RE2::QuoteMeta(lower_case(host)) + R"((:\d+)?)");
  return is_there ? fmt::format("{}/{}", origin, path) : "";
}

// A helper is asked for each server anew, whereas a header would follow a redirect to another.
std::optional<std::string> fault_with_token(const Remote& remote, const std::string& url, platform::Command git) try {
  const GitToken& token = remote.token.value();
  const platform::Path refused = std::filesystem::temp_directory_path() / ("meshci-" + platform::random_key());
  if (!git.variables) git.variables.emplace();
  git.variables->insert(
      {{"MESHCI_FETCH_USER", token.user}, {"MESHCI_FETCH_TOKEN", token.value()}, {"MESHCI_FETCH_REFUSED", refused}});
  add_setting(git, fmt::format("credential.{}.helper={}", token.origin, kCredentialHelper));
  // This comes first, and turns off the account's own helpers, which would be handed the token to store.
  add_setting(git, fmt::format("credential.{}.helper=", token.origin));
  auto fault = fault_of(remote, url, std::move(git));
  platform::remove_tree(refused);
  return fault;
} catch (const EnvironmentError& error) {
  return error.what();
}

// Two fetches at once would fail on each other's refs.
platform::Descriptor take_turn_at(const platform::Path& repository) {
  platform::Descriptor turn = platform::open_file(repository / "meshci.lock", O_RDONLY | O_CREAT);
  if (::flock(turn.get(), LOCK_EX) != 0) platform::throw_errno("lock " + repository.string());
  return turn;
}

}  // namespace

std::string origin_of_url(const std::string& url) {
  std::string scheme;
  std::string host;
  if (!RE2::PartialMatch(url, R"((?i)^(https?://)(?:[^/?#@\\]*@)?([\w.:\[\]-]+)(?:[/?#]|$))", &scheme, &host))
    return "";
  std::string origin = lower_case(scheme + host);
  RE2::Replace(&origin, "^(https://.*):443$|^(http://.*):80$", R"(\1\2)");
  return origin;
}

std::string without_logins(std::string text) {
  RE2::GlobalReplace(&text, R"(://[^/\s]*@)", "://");
  return text;
}

std::string resolved_url(std::string parent, std::string_view url) {
  if (!url.starts_with("./") && !url.starts_with("../")) return std::string(url);
  if (!parent.ends_with('/')) parent += '/';
  while (url.starts_with("./") || url.starts_with("../")) {
    if (take_until(url, '/') == "..") RE2::Replace(&parent, "[^/:]+/$", "");
  }
  return parent.append(url);
}

void run_with_remote(const Remote& remote, const platform::Command& git, const std::string& what) {
  const std::string url = remote.token && !remote.is_anonymous ? url_for_token(remote.url, remote.token->origin) : "";
  const auto fault = url.empty() ? fault_of(remote, remote.url, git) : fault_with_token(remote, url, git);
  if (!fault || (!url.empty() && !fault_of(remote, remote.url, git))) return;
  throw FetchError(logs::shortened(logs::shown_text(without_logins(what + ": " + *fault)), kMostErrorBytes));
}

void make_bare_repository(const platform::Path& repository) {
  std::filesystem::create_directories(repository);
  if (platform::is_present(repository / "objects")) return;
  const platform::Descriptor turn = take_turn_at(repository);
  const platform::Captured done =
      platform::capture({.argv = {"git", "--git-dir", repository, "init", "--bare", "--quiet"}}, kFetchLimit);
  if (!done.ok()) throw EnvironmentError("git init failed: " + logs::shown_text(done.errors));
}

void fetch(const platform::Path& repository, const Remote& remote, const std::string& extra_ref) {
  const platform::Descriptor turn = take_turn_at(repository);
  platform::Command git{.argv = {"git", "--git-dir", repository, "fetch", "--quiet", "--prune",
                                 "--no-recurse-submodules", "--", "origin", "+refs/heads/*:refs/heads/*",
                                 "+refs/tags/*:refs/tags/*"}};
  if (!extra_ref.empty()) git.argv.push_back(extra_ref);
  run_with_remote(remote, git, "git fetch failed");
}

}  // namespace meshci::operations
