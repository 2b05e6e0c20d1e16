#include "server/service/forge/github.h"

#include <fmt/core.h>

namespace meshci::service {

Pull Github::pull(std::int64_t number) const {
  const FlatJson it =
      client().ask("reading the pull request", "GET", client().repository_url(fmt::format("/pulls/{}", number)));
  return checked({number,
                  it["state"] == "open",
                  it["head.sha"],
                  it["head.ref"],
                  it["base.ref"],
                  {it["user.login"], it.number("user.id")}});
}

std::string Github::ref_of(const Pull& pull) const { return fmt::format("refs/pull/{}/head", pull.number); }

bool Github::may_push(const User& user) const {
  const WebReply reply =
      client().send("GET", client().repository_url("/collaborators/" + url_encoded(user.name) + "/permission"));
  if (reply.status == 404) return false;
  const std::string permission = answer_in(reply, "asking who may push")["permission"];
  return permission == "admin" || permission == "write";
}

void Github::list_comments(std::int64_t number, const std::function<bool(const Comment&)>& take) const {
  client().list("listing comments", client().repository_url(fmt::format("/issues/{}/comments", number)),
                [&](const FlatJson& it) {
                  return take({it.number("id"), {it["user.login"], it.number("user.id")}, it["body"]});
                });
}

void Github::write_comment(std::int64_t number, std::optional<std::int64_t> id, const std::string& text) const {
  const std::string path = id ? fmt::format("/issues/comments/{}", *id) : fmt::format("/issues/{}/comments", number);
  client().ask("writing the comment", id ? "PATCH" : "POST", client().repository_url(path),
               FlatJson{{"body", text}}.to_json());
}

}  // namespace meshci::service
