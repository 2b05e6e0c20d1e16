#include <algorithm>

#include <fmt/core.h>

#include "common/logs/text.h"
#include "server/service/task_error.h"

namespace meshci::service {

std::optional<Time> rate_limited_until(const WebReply& reply, Time now) {
  using std::chrono::seconds;
  if (reply.status != 403 && reply.status != 429 && reply.status != 503) return std::nullopt;
  const auto number = [&](const std::string& name) { return std::strtoll(reply.header(name).c_str(), nullptr, 10); };
  const auto after = [&](long long wait) { return now + seconds(std::clamp<long long>(wait, 1, 86'400)); };
  if (number("retry-after") > 0) return after(number("retry-after"));
  for (const std::string prefix : {"x-ratelimit-", "ratelimit-"}) {
    if (reply.header(prefix + "remaining") == "0" && number(prefix + "reset") > 0)
      return after(number(prefix + "reset") - floor<seconds>(now).time_since_epoch().count());
  }
  // GitHub's secondary limit may come with no header, and then asks for a minute.
  return reply.status == 429 || reply.body.find("rate limit") != std::string::npos ? std::optional(after(60))
                                                                                   : std::nullopt;
}

void throw_for(const std::string& what, const WebReply& reply, Time now) {
  const std::string message = fmt::format("{}: {}{}", what, reply.status == 0 ? "" : fmt::format("{} ", reply.status),
                                          logs::shortened(logs::shown_text(reply.body), 200));
  if (const auto until = rate_limited_until(reply, now)) throw TaskError(message, until);
  // A token that has expired may be replaced, so 401 and 403 are tried again.
  for (const int hopeless : {400, 404, 405, 410, 413, 422}) {
    if (reply.status == hopeless) throw TaskError(message);
  }
  throw EnvironmentError(message);
}

}  // namespace meshci::service
