#include "server/report/checkup.h"

#include <algorithm>

#include "server/report/document_codec.h"

namespace meshci {

void fields(const Check& it, auto&& field) { MESHCI_FIELDS(it, cluster, name, status, message, fix); }

}  // namespace meshci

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

void fields(const CheckupDocument& it, auto&& field) {
  field("passed", std::ranges::count(it.checks, CheckStatus::failed, &Check::status) == 0);
  field("checks", it.checks);
}

MESHCI_DOCUMENT(CheckupDocument);

}  // namespace meshci::report
