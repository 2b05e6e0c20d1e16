#include "server/service/log.h"

#include <cstdio>

#include <nlohmann/json.hpp>

#include "common/core/json.h"
#include "common/platform/clock.h"

namespace meshci::service {

void log(Level level, const char* event, LogFields fields) {
  Json json = {{"time", to_iso8601(platform::now())}, {"level", name_of(level)}, {"event", event}};
  for (const auto& field : fields) std::visit([&](const auto& value) { json[field.first] = value; }, field.second);
  std::fputs((to_text(json) + "\n").c_str(), stderr);
}

}  // namespace meshci::service
