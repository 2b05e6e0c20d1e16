#include "cli/client.h"

#include <csignal>
#include <thread>

#include <fmt/core.h>

#include "cli/console.h"
#include "cli/flags.h"
#include "common/platform/process.h"
#include "common/platform/random.h"

namespace meshci::cli {
namespace {

using namespace std::chrono_literals;

constexpr int kRestartTries = 600;  // A second apart.

// A proxy answers so while the service behind it restarts. The service's own 503 is a problem document.
bool is_away(const service::WebReply& reply) {
  return reply.status == 0 ||
         (reply.status >= 502 && reply.status <= 504 && reply.header("content-type") != "application/problem+json");
}

}  // namespace

Result<Client> Client::open(const Options& options) {
  if (!options.server.starts_with("http://") && !options.server.starts_with("https://"))
    return fail({.message = fmt::format("--server is '{}', which is not a URL", options.server),
                 .fix = "write it as https://ci.example.com"});
  // The token is never a flag, since every user of the machine could read that.
  std::string token = platform::own_variables()["MESHCI_TOKEN"];
  std::erase_if(token, [](unsigned char letter) { return letter <= ' '; });
  return Client(options, token);
}

service::WebRequest Client::request_of(const std::string& method, const std::string& path,
                                       const Json& parameters) const {
  const std::string& server = options_->server;
  service::WebRequest request{.method = method,
                              .url = server.substr(0, server.find_last_not_of('/') + 1) + "/api/v1" + path,
                              .patience = method == "GET" && !path.ends_with("/plan") ? 2min : 40min};
  if (!token_.empty()) request.headers.push_back("Authorization: Bearer " + token_);
  if (method == "POST" || method == "PUT") {
    request.headers.push_back("Idempotency-Key: " +
                              (idempotency_key.empty() ? platform::random_key() : idempotency_key));
    request.body = parameters.is_null() ? "{}" : to_text(parameters);
    return request;
  }
  char separator = '?';
  for (const auto& item : parameters.items()) {
    for (const Json& value : item.value().is_array() ? item.value() : Json::array({item.value()})) {
      if (value.is_null()) continue;
      request.url += fmt::format("{}{}={}", std::exchange(separator, '&'), item.key(),
                                 service::url_encoded(value.is_string() ? value.get<std::string>() : value.dump()));
    }
  }
  return request;
}

Result<service::WebReply> Client::checked(service::WebReply reply) const {
  if (reply.ok()) return reply;
  const Json problem = Json::parse(reply.body, nullptr, false);
  if (!problem.is_object() || !problem.contains("detail"))
    throw EnvironmentError(fmt::format("{}: {}", options_->server,
                                       reply.status == 0
                                           ? reply.body + ". Check the address, and that `meshci serve` runs there"
                                           : fmt::format("it answered {}, and not as meshci does", reply.status)));
  if (reply.status >= 500) throw EnvironmentError(fmt::format("{}: {}", options_->server, problem.value("detail", "")));
  return fail({problem.value("file", ""), problem.value("line", 0), problem.value("detail", ""),
               reply.status == 401 ? "put a token in MESHCI_TOKEN; `meshci token create` makes one"
                                   : problem.value("fix", "")});
}

void Client::wait_through_restarts() {
  if (!signals_) signals_.emplace({SIGINT, SIGTERM});
}

int Client::interrupts_after(std::chrono::milliseconds pause) const {
  return interrupts_ += static_cast<int>(signals_->take(pause).size());
}

Result<service::WebReply> Client::call(const std::string& method, const std::string& path,
                                       const Json& parameters) const {
  const service::WebRequest request = request_of(method, path, parameters);
  for (int tries = 0;; ++tries) {
    service::WebReply reply = service::call(request);
    if (!signals_ || !is_away(reply) || tries == kRestartTries) return checked(std::move(reply));
    if (tries == 0) print_aside("The service is away. Waiting for it. Two interrupts leave, and cancel nothing.\n");
    if (interrupts_after(1s) > 1) return checked(std::move(reply));
  }
}

Result<Json> Client::json(const std::string& method, const std::string& path, const Json& parameters) const {
  return call(method, path, parameters).map([](const service::WebReply& reply) { return Json::parse(reply.body); });
}

Result<ExitCode> Client::print_answer(const std::string& method, const std::string& path, Json parameters,
                                      const std::string& format) const {
  if (const auto fit = check_format(*options_, format); !fit) return fail(fit.error());
  parameters["format"] = options_->json ? "json" : format;
  if (style_for(STDOUT_FILENO).color) parameters["color"] = true;
  return call(method, path, parameters).map([](const service::WebReply& reply) {
    print(reply.body);
    return well_if(reply.header("meshci-verdict") != "wrong");
  });
}

Result<void> Client::listen(const std::string& path, const Json& parameters,
                            const std::function<bool(const std::string&, const std::string&)>& take) const {
  std::string last_id;
  std::atomic<bool> is_over = false;
  for (int tries = 0;; ++tries, std::this_thread::sleep_for(1s)) {
    service::WebRequest request = request_of("GET", path, parameters);
    if (!last_id.empty()) request.headers.push_back("Last-Event-ID: " + last_id);
    request.gives_up = &is_over;
    std::string rest;
    std::map<std::string, std::string> event;
    request.sink = [&](std::string_view bytes) {
      tries = 1;
      rest += bytes;
      for (std::size_t end = 0; !is_over && (end = rest.find('\n')) != std::string::npos; rest.erase(0, end + 1)) {
        if (const std::size_t colon = rest.find(": "); colon < end)
          event[rest.substr(0, colon)] = rest.substr(colon + 2, end - colon - 2);
        if (end > 0 || event.empty()) continue;
        if (event.contains("id")) last_id = event["id"];
        is_over = !take(event["event"], event["data"]);
        event.clear();
      }
    };
    service::WebReply reply = service::call(request);
    if (is_over) return {};
    if (!reply.ok() && (!is_away(reply) || tries == 0 || tries >= kRestartTries))
      return fail(checked(std::move(reply)).error());
  }
}

}  // namespace meshci::cli
