#include "server/report/checkup.h"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "common/core/json.h"

namespace meshci::report {

std::string checkup_text(const Checkup& checks, Style style) {
  constexpr std::array kTones = {Tone::good, Tone::warning, Tone::bad, Tone::faint};
  std::vector<std::vector<Cell>> rows;
  for (const Check& check : checks) {
    const Cell status{std::string(name_of(check.status)), kTones.at(static_cast<std::size_t>(check.status))};
    rows.push_back({status, {check.cluster}, {check.name}, {check.message}});
    if (!check.fix.empty()) rows.push_back({{}, {}, {}, {"fix: " + check.fix}});
  }
  return table({"STATUS", "CLUSTER", "CHECK", "WHAT WAS FOUND"}, rows, style);
}

std::string checkup_json(const Checkup& checks) {
  Json list = Json::array();
  for (const Check& check : checks) {
    list.push_back({{"cluster", check.cluster},
                    {"name", check.name},
                    {"status", name_of(check.status)},
                    {"message", check.message},
                    {"fix", check.fix}});
  }
  return to_text({{"passed", std::ranges::count(checks, CheckStatus::failed, &Check::status) == 0}, {"checks", list}},
                 2) +
         "\n";
}

}  // namespace meshci::report
