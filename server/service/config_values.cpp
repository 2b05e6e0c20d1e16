#include "server/service/config_values.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "common/logs/mask.h"
#include "common/platform/encoding.h"

namespace meshci::service {

std::string matching(recipes::Fields& fields, const std::string& key, const char* pattern, const char* what,
                     bool is_required) {
  std::string text = is_required ? fields.required_text(key) : fields.text(key).value_or("");
  if (!text.empty() && !RE2::FullMatch(text, pattern))
    fields.error(key, fmt::format("is not {}", what), "see docs/service.md");
  if (key == "url" || key == "api") text.erase(text.find_last_not_of('/') + 1);
  return text;
}

OwnFiles::OwnFiles(const std::string& config_file)
    : folder_(std::filesystem::absolute(config_file).parent_path()), paths_{std::filesystem::absolute(config_file)} {}

std::string OwnFiles::public_text_in(recipes::Fields& fields, const std::string& key, std::size_t most_bytes) const {
  const std::string path = fields.required_text(key);
  if (path.empty()) return "";
  const auto text = platform::read_text(folder_ / path, most_bytes);
  if (text) return text->substr(0, text->find_last_not_of(" \t\n") + 1);
  const std::string place = text.error().line > 0 ? fmt::format("{}:{}", path, text.error().line) : path;
  fields.error(key, fmt::format("names {}: {}", place, text.error().message),
               "make it a text file that only the service's account can read");
  return "";
}

std::string OwnFiles::private_text_in(recipes::Fields& fields, const std::string& key) {
  if (const auto path = fields.text(key)) paths_.push_back(folder_ / *path);
  return public_text_in(fields, key, 1 << 16);
}

std::string OwnFiles::secret_in(recipes::Fields& fields, const std::string& key) {
  std::string secret = private_text_in(fields, key);
  if (!logs::can_be_masked(secret) || secret.find('\0') != std::string::npos) {
    fields.error(key,
                 fmt::format("names {}, which is not a text with {} bytes or more on each line",
                             fields.text(key).value_or(""), logs::kShortestSecret),
                 "a shorter one could not be masked in logs");
  }
  return secret;
}

}  // namespace meshci::service
