// What the service's file says about a project's mirror, and about the servers to trust.

#include <fmt/core.h>
#include <re2/re2.h>

#include "common/core/text.h"
#include "server/service/config.h"
#include "server/service/digest.h"
#include "server/service/forge/client.h"

namespace meshci::service {
namespace {

constexpr std::size_t kMostCaBytes = 8 << 20;

// The API of github.com is at api.github.com, and that of a server of one's own is on the server itself.
bool is_the_providers(const std::string& origin, const std::string& api) {
  const RE2 parts(R"((https?)://(.+?)(?::\d+)?)");
  std::string scheme;
  std::string host;
  std::string api_scheme;
  std::string api_host;
  return RE2::FullMatch(origin, parts, &scheme, &host) &&
         RE2::FullMatch(operations::origin_of_url(api), parts, &api_scheme, &api_host) &&
         (scheme == "https" || api_scheme == "http") && (api_host == host || api_host == "api." + host);
}

std::optional<operations::GitToken> git_token_of(const ServedProject& project) {
  const std::string origin = operations::origin_of_url(project.git);
  if (!project.forge || !is_the_providers(origin, project.forge->api)) return std::nullopt;
  return operations::GitToken{origin, project.forge->provider == Provider::github ? "x-access-token" : "oauth2",
                              [forge = *project.forge] { return token_of(forge); }};
}

// A mirror has no files, so each path is looked for beside the operator's project file.
std::map<std::string, std::string> links_of(const ServedProject& project, Config& config) {
  std::map<std::string, std::string> links;
  for (const std::string& written : project.settled->linked) {
    const platform::Path path = (platform::Path(written) / "").lexically_normal().parent_path();
    const platform::Path target = platform::Path(project.project_file).parent_path() / path;
    if (platform::is_present(target)) {
      links[path] = platform::real_path(target);
    } else {
      config.warnings.push_back({project.project_file, 0,
                                 fmt::format("jobs will not see {}, since there is no {}", written, target.string()),
                                 "make that a symbolic link to what they should see"});
    }
  }
  return links;
}

}  // namespace

// git and libcurl each take one file, in place of the system's. Its name changes with it, so a reload that is refused
// changes nothing.
std::string read_ca_file(recipes::Fields& fields, const OwnFiles& files, const store::StateDir& state) {
  if (fields.value("ca_file") == nullptr) return "";
  const std::string own = files.public_text_in(fields, "ca_file", kMostCaBytes);
  if (!holds_a_certificate(own))
    fields.error("ca_file", "holds no certificate in PEM", "convert it with `openssl x509 -inform der`");
  const std::string all =
      fmt::format("{}\n{}\n", own, platform::read_input(system_ca_file(), kMostCaBytes).value_or(""));
  const platform::Path bundle = state.ca_bundle(sha256(all).substr(0, 16));
  std::filesystem::create_directories(bundle.parent_path());
  if (!platform::is_present(bundle)) platform::replace_file(bundle, all);
  return bundle;
}

std::shared_ptr<const operations::Mirror> read_mirror(recipes::Fields& fields, const ServedProject& project,
                                                      Config& config) {
  std::vector<std::string> skipped = fields.texts("skip_fetch");
  for (const std::string& path : skipped) {
    if (path.empty() || path.starts_with('/') || has(path, ".."))
      fields.error("skip_fetch", fmt::format("has '{}', which is not inside the tree", path),
                   "write paths or patterns relative to the repository's root");
  }
  return std::make_shared<const operations::Mirror>(
      operations::Mirror{{project.git, config.ca_file, git_token_of(project)},
                         project.branch,
                         std::move(skipped),
                         links_of(project, config)});
}

}  // namespace meshci::service
