#include "server/service/forge/settings.h"

#include "server/service/digest.h"
#include "server/service/forge/github_app.h"

namespace meshci::service {
namespace {

std::shared_ptr<GithubApp> read_app(recipes::Fields fields, OwnFiles& files) {
  std::string id = matching(fields, "id", R"([\w.]+)", "an App's ID or client ID", true);
  std::string key = files.private_text_in(fields, "key_file");
  if (!rsa_signature(key, ""))
    fields.error("key_file", "holds no RSA private key without a passphrase",
                 "use the .pem file from the App's settings");
  fields.warn_of_unread_keys();
  return std::make_shared<GithubApp>(std::move(id), std::move(key));
}

}  // namespace

ForgeSettings read_forge(Provider provider, recipes::Fields fields, OwnFiles& files) {
  const bool has_app = provider == Provider::github && fields.value("app") != nullptr;
  if (has_app && fields.value("token_file") != nullptr)
    fields.error("token_file", "is given beside `app`", "keep one of the two");
  const bool has_hook = fields.value("webhook_secret_file") != nullptr;
  ForgeSettings forge{.provider = provider,
                      .api = matching(fields, "api", kWebUrl, "a URL"),
                      .repository = matching(fields, "repository", kRepository, "of the form owner/name", true),
                      .token = has_app ? "" : files.secret_in(fields, "token_file"),
                      .app = has_app ? read_app(fields.section("app"), files) : nullptr,
                      .webhook_secret = has_hook ? files.secret_in(fields, "webhook_secret_file") : "",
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
