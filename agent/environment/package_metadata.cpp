#include <algorithm>
#include <boost/url/pct_string_view.hpp>
#include <cctype>

#include <nlohmann/json.hpp>

#include "agent/environment/software.h"
#include "common/core/text.h"

namespace meshci::agent {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kLongest = 100;
constexpr std::size_t kCommitLength = 12;

// Returns JSON null if the object has no such member.
const Json& member(const Json& object, const char* name) {
  static const auto* const none = new Json;  // This is never destroyed, since threads outlive main.
  const auto found = object.find(name);
  return found == object.end() ? *none : *found;
}

std::string text_of(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

std::string percent_decoded(const std::string& url) {
  const auto encoded = boost::urls::make_pct_string_view(url);
  return encoded ? encoded->decode() : url;
}

}  // namespace

std::string normalised_name(std::string_view name) {
  std::string normal;
  for (const unsigned char letter : plain_version(name)) {
    if (std::isalnum(letter) != 0) {
      normal += static_cast<char>(std::tolower(letter));
    } else if (!normal.ends_with('-')) {
      normal += '-';
    }
  }
  return normal;
}

std::string plain_version(std::string_view text) {
  const auto allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view(".-_+!~").find(static_cast<char>(letter)) != std::string::npos;
  };
  return std::string(text.size() <= kLongest && std::ranges::all_of(text, allowed) ? text : "");
}

std::string header_in(std::string_view metadata, std::string_view name) {
  for (const std::string_view line : split(metadata, '\n')) {
    if (line.empty() || line == "\r") break;  // A blank line ends the headers.
    if (line.starts_with(name) && line.substr(name.size()).starts_with(':')) {
      return std::string(trimmed(line.substr(name.size() + 1)));
    }
  }
  return "";
}

std::string version_with_origin(const std::string& version, std::string_view direct_url, const std::string& checkout) {
  if (direct_url.empty()) return version;
  const Json origin = Json::parse(direct_url, nullptr, false);
  const Json& folder = member(origin, "dir_info");
  if (member(folder, "editable") == true) return "editable";
  const std::string url = percent_decoded(text_of(member(origin, "url"))) + "/";
  if (folder.is_object() && url.starts_with("file://" + checkout + "/")) return "checkout";
  const std::string commit = plain_version(text_of(member(member(origin, "vcs_info"), "commit_id")));
  return commit.empty() ? version : version + " @ " + commit.substr(0, kCommitLength);
}

std::string cuda_of_torch(std::string_view version_py) {
  for (const std::string_view line : split(version_py, '\n')) {
    if (!line.starts_with("cuda:") && !line.starts_with("cuda ")) continue;
    const std::string_view value = trimmed(line.substr(line.find('=') + 1));
    return value.starts_with('\'') || value.starts_with('"') ? plain_version(value.substr(1, value.size() - 2)) : "";
  }
  return "";
}

std::string cuda_of_toolkit(std::string_view version_json) {
  if (version_json.empty()) return "";
  const Json parts = Json::parse(version_json, nullptr, false);
  return plain_version(text_of(member(member(parts, "cuda"), "version")));
}

}  // namespace meshci::agent
