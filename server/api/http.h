#pragma once

// An HTTP/1.1 server that knows no route. One thread does all the waiting, so a slow client costs a socket and no more.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/core/error.h"
#include "server/service/config.h"
#include "server/service/headers.h"

namespace meshci::api {

constexpr const char* kJson = "application/json";

using Pairs = std::vector<std::pair<std::string, std::string>>;

struct Request {
  std::string method;
  std::string target;                 // As it was sent.
  std::vector<std::string> segments;  // These two are decoded.
  Pairs query;
  service::Headers header;
  std::string body;
  std::string address;
  bool is_deferred = false;
};

struct Piece {
  std::string text;
  bool has_more = false;  // The next piece is ready now.
  bool is_last = false;
};
// A stream is called again only once its last piece has been sent, and then when something may be new.
using Stream = std::function<Piece()>;

struct Response {
  int status = 200;
  std::string type = kJson;
  std::shared_ptr<const std::string> body;  // Many clients may be reading one large document.
  Pairs headers;
  Stream stream;
};

Response response_of(std::string body, std::string type, int status = 200);
// For a large document. The request is handled again on the one thread that makes those, which bounds their memory and
// keeps the readers free.
inline Response deferred() { return {.status = 0}; }
// An error response, in the format of RFC 9457.
Response problem(int status, const std::string& detail, const std::string& fix = "");
Response problem(int status, const InputError& error);

class Handler {
 public:
  virtual ~Handler() = default;

  virtual service::Limits limits() const = 0;
  // Such requests have threads of their own, so that they hold up no reader.
  virtual bool is_slow(const Request& request) const = 0;
  // It is called on any of several threads. Neither it nor a stream may throw.
  virtual Response handle(const Request& request) = 0;
};

class HttpServer {
 public:
  // "HOST:PORT". With port 0 the system chooses one.
  static std::unique_ptr<HttpServer> listen(const std::string& address, Handler& handler);
  // Throws what `listen` would.
  static void check_free(const std::string& address);
  virtual ~HttpServer() = default;

  virtual std::string address() const = 0;
  virtual bool is_loopback() const = 0;
  virtual int connections() const = 0;
  // Makes every stream check for new data.
  virtual void nudge() = 0;
};

}  // namespace meshci::api
