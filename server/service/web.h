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
};

struct WebReply {
  int status = 0;  // 0 if there was no whole answer, and `body` then says why.
  Headers header;
  std::string body;

  bool ok() const { return status / 100 == 2; }
  std::string next_page() const;  // The address in the Link header.
};

// Follows no redirect, which would take a token elsewhere.
WebReply call(const WebRequest& request);

// The reply's status is the last that the mail server gave.
WebReply send_mail(const Smtp& smtp, const std::string& to, const std::string& message,
                   const std::atomic<bool>& gives_up);

std::string url_encoded(std::string_view text);

}  // namespace meshci::service
