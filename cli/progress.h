#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "common/core/pipeline.h"
#include "server/report/text.h"

namespace meshci::cli {

// Shows a pipeline's progress on standard error. A pipe gets one plain line for each change. A terminal gets a line for
// each job that ends, and below those a block that is redrawn in place.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void update(const Pipeline& pipeline, Time now);
  void say(const std::string& line);

 private:
  std::string change_line(const Job& job, Time now) const;
  std::string live_block(const Pipeline& pipeline, Time now) const;
  void draw(const std::string& lasting, std::string block);

  bool live_;
  report::Style style_;
  using Shown = std::tuple<std::string_view, std::size_t, std::string>;  // Status, attempts, and why it waits.
  std::map<std::int64_t, Shown> seen_;
  std::string block_;  // As it stands on the screen.
  Time drawn_at_;
};

}  // namespace meshci::cli
