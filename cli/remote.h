#pragma once

// What several commands share when they call a service's API.

#include "cli/client.h"
#include "server/operations/request.h"

namespace meshci::cli {

constexpr int kLargestPage = 1000;

// A parameter's value, which is null if the user gave none.
inline Json given(const std::string& text) { return text.empty() ? Json() : Json(text); }
template <class T>
Json given(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

std::string pipeline_path(const std::string& word);
std::string pipeline_path_of(const Json& pipeline);
// With no name, that of the service's only project.
Result<std::string> project_path(const Client& client, const std::string& name);

// The parameters that say which jobs are meant.
Json selection_of(const operations::Request& request, const std::string& ref);

// Sends a request that starts work. If it is cut off it is sent again under the same key, and an interrupt waits until
// there is something to cancel.
Result<Json> start_remotely(Client& client, const std::string& path, const Json& parameters);

// Until what `path` + `view` shows is no longer running. The first interrupt cancels it, and the second leaves.
Result<Json> await(Client& client, const std::string& path, const char* view);

}  // namespace meshci::cli
