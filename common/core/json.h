#pragma once

// The JSON forms of the core types. Users read them and the store keeps them, so a field may be added but never
// removed or changed, and a reader gives a missing field its default.

#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "common/core/event.h"
#include "common/core/incident.h"
#include "common/core/launch.h"
#include "common/core/pipeline.h"

namespace meshci {

using Json = nlohmann::ordered_json;

// Never throws on bytes that are not UTF-8, as Json::dump does. An indent below 0 gives one line.
std::string to_text(const Json& json, int indent = -1);

// These two keep json.hpp, which is slow to compile, out of their callers. MESHCI_CODEC names the types that they take.
template <class T>
std::string encode(const T& value);
// Throws EnvironmentError: such text is written only by meshci itself.
template <class T>
T decode(std::string_view text);

// Not for Output, whose bytes need not be text.
std::string encode_fact(const Fact& fact);
Fact decode_fact(EventKind kind, std::string_view text);

}  // namespace meshci
