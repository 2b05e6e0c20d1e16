#pragma once

#include <thread>

#include "server/api/response_cache.h"
#include "server/api/route.h"

namespace meshci::api {

// Finds a request's route, checks who asks and what for, and keeps the audit log.
class Router final : public Handler {
 public:
  explicit Router(service::Hub& hub);

  Traffic traffic;

  service::Limits limits() const override { return hub_.config()->limits; }
  bool is_slow(const Request& request) const override;
  Response handle(const Request& request) override;

 private:
  Response route(const Request& request, std::string& actor);
  Response answer(const Route& route, Call& call);
  void keep_reports_ready(const std::stop_token& stop);
  Response count_failure(const Request& request, Response refusal);

  service::Hub& hub_;
  ResponseCache cache_;

  std::mutex mutex_;  // For what follows.
  Time counted_since_;
  std::map<std::string, int> failures_;  // By address.

  std::jthread preparer_;  // Last, so that it ends before what it uses.
};

}  // namespace meshci::api
