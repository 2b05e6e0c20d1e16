#pragma once

// The documents that span many nights. docs/api.md describes each.

#include <string>

#include "store/sql/store.h"

namespace meshci::report {

std::string branches_json(const std::vector<store::Branch>& branches);
// Each job's outcome in each of these pipelines, which are newest first. `earlier` is the night before them.
std::string nights_json(const store::Store& store, const std::vector<std::int64_t>& pipelines,
                        std::optional<std::int64_t> earlier);
std::string hosts_json(const store::Overview::Hosts& hosts);

}  // namespace meshci::report
