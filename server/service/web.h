#pragma once

// Calls out, through libcurl.

#include <atomic>
#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "server/service/config.h"
#include "server/service/headers.h"

namespace meshci::service {

struct WebRequest {
  std::string method = "GET";
  std::string url;
  std::vector<std::string> headers;
  std::string body;                   // JSON.
  std::chrono::seconds patience{20};  // For the whole call, or with a sink for one silence.
  const std::atomic<bool>* gives_up = nullptr;
  std::function<void(std::string_view)> sink;  // Takes the body of a 200 as it comes.
  std::string ca_file;                         // All the authorities to trust. Empty for the system's.
  bool follows_redirects = false;  // Only those to the same scheme, host and port, since the headers hold a token.
};

struct WebReply {
  int status = 0;  // 0 if there was no whole answer, and `body` then says why.
  Headers header;
  std::string body;
  std::string moved_to;  // Where redirects led, if there were any.

  bool ok() const { return status / 100 == 2; }
  std::string next_page() const;  // The address in the Link header.
};

// A proxy is never used for a loopback address.
WebReply call(const WebRequest& request);

// The reply's status is the last that the mail server gave.
WebReply send_mail(const Smtp& smtp, const std::string& to, const std::string& message,
                   const std::atomic<bool>& gives_up);

// Logs in, and sends nothing.
WebReply try_mail_server(const Smtp& smtp);

// The file of the authorities that are trusted by default. It may be empty.
std::string system_ca_file();

std::string url_encoded(std::string_view text);

}  // namespace meshci::service
