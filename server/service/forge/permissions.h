#pragma once

#include "server/service/forge/client.h"

namespace meshci::service {

// What the token or the App lacks, in the provider's own words. `issues_in` is the repository of the project's issues,
// or empty. Nothing is changed at the provider. It throws if the provider does not answer, or refuses the credential.
std::vector<std::string> missing_permissions(const ForgeClient& client, const std::string& issues_in);

}  // namespace meshci::service
