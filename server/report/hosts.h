#pragma once

// Where failures arose: what `meshci nodes --failures` prints.

#include <string>
#include <vector>

#include "server/report/documents.h"
#include "server/report/text.h"
#include "store/sql/overview.h"

namespace meshci::report {

constexpr int kUsualHostDays = 14;
constexpr int kMostHostDays = 90;

struct HostList : List<"hosts", store::HostRecord> {};

std::string hosts_text(const std::vector<store::HostRecord>& hosts, Style style);

}  // namespace meshci::report
