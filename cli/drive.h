#pragma once

// The loops in which a command drives the state directory, or watches while another process does.

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "cli/command.h"
#include "common/core/pipeline.h"
#include "common/platform/signals.h"
#include "scheduler/driver/driver.h"
#include "server/operations/bisector.h"
#include "server/report/text.h"

namespace meshci::cli {

// An agent's exit wakes the loop, so that its nodes are given out at once.
platform::SignalQueue listen_for_signals();

// Until the pipeline ends. If this fails its agents go on, and the error says how to go back to them.
Pipeline drive(const Options& options, store::Store& store, std::int64_t id, driver::Driver::Setup setup,
               const platform::SignalQueue& signals);

// Until the bisection is over, or has been interrupted twice.
Result<Bisection> drive(const Options& options, store::Store& store, Bisection bisection,
                        const platform::SignalQueue& signals);

// progress.cpp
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
