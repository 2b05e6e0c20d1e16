#include "server/service/forge/settings.h"

namespace meshci::service {

ForgeSettings read_forge(Provider provider, recipes::Fields fields, OwnFiles& files) {
  ForgeSettings forge{
      .provider = provider,
      .api = matching(fields, "api", kWebUrl, "a URL"),
      .repository = matching(fields, "repository", R"([\w.-]+(/[\w.-]+)+)", "of the form owner/name", true),
      .token = files.secret_in(fields, "token_file"),
      .webhook_secret = files.secret_in(fields, "webhook_secret_file"),
      .account = fields.text("account").value_or(""),
      .gate = read_gate(fields)};
  if (forge.api.empty())
    forge.api = provider == Provider::github ? "https://api.github.com" : "https://gitlab.com/api/v4";
  if (forge.token.find_first_of("\r\n") != std::string::npos)
    fields.error("token_file", "has several lines", "keep only the token");
  fields.warn_of_unread_keys();
  return forge;
}

}  // namespace meshci::service
