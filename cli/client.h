#pragma once

#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "common/core/json.h"
#include "common/platform/signals.h"
#include "server/service/web.h"

namespace meshci::cli {

// Calls the service that --server names. A refusal is returned, and a service that fails or is away is thrown.
class Client {
 public:
  static Result<Client> open(const Options& options);

  const Options& options() const { return *options_; }
  std::string idempotency_key;  // If it is empty, each request has a new one.

  // `path` follows /api/v1. Nulls among the parameters are left out.
  Result<service::WebReply> call(const std::string& method, const std::string& path, const Json& parameters = {}) const;
  Result<Json> json(const std::string& method, const std::string& path, const Json& parameters = {}) const;
  // Prints the answer as the local command would.
  Result<ExitCode> print_answer(const std::string& method, const std::string& path, Json parameters = {},
                                const std::string& format = "text") const;
  // Calls `take` with each event's name and data, until it returns false. It resumes where a connection broke.
  Result<void> listen(const std::string& path, const Json& parameters,
                      const std::function<bool(const std::string&, const std::string&)>& take) const;

  // From now on it waits through a restart of the service. Only for calls that may be made twice.
  // Interrupts are then only counted, until the second.
  void wait_through_restarts();
  int interrupts_after(std::chrono::milliseconds pause) const;

 private:
  Client(const Options& options, std::string token) : options_(&options), token_(std::move(token)) {}
  service::WebRequest request_of(const std::string& method, const std::string& path, const Json& parameters) const;
  Result<service::WebReply> checked(service::WebReply reply) const;

  const Options* options_;
  std::string token_;
  std::optional<platform::SignalQueue> signals_;  // Once it waits through restarts.
  mutable int interrupts_ = 0;
};

}  // namespace meshci::cli
