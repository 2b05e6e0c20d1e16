#pragma once

// Writes flight-recorder dumps for the tests, with the fields that PyTorch writes.

#include <map>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace meshci::triage {

struct Call {
  std::string group;
  int sequence = 0;
  std::string title = "nccl:all_reduce";
  std::string state = "scheduled";  // Or "started", "completed", or "retired" for one that only that flag ends.
  std::vector<int> shape = {8};
  std::string dtype = "Float";
};

// Each group's ranks, as pg_config gives them. Group "0" is the default one.
using Groups = std::map<std::string, std::string>;

// The numbers of the calls' records begin at `first_record`, so anything but 0 is a buffer that wrapped.
nlohmann::json dump_of(const Groups& groups, const std::vector<Call>& calls, int first_record = 0);

std::string pickled(const nlohmann::json& value);

}  // namespace meshci::triage
