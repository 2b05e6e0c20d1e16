#pragma once

#include <functional>

#include "common/platform/signals.h"
#include "server/service/config.h"
#include "server/service/hub.h"
#include "store/sql/store.h"

namespace meshci::service {

void log_warnings(const Config& config);

// Drives pipelines, fires schedules and works off the outbox, until SIGTERM or SIGINT. SIGHUP reads the configuration
// again. `on_change` is called when the store has been written to.
void run_loop(Hub& hub, const ConfigSource& source, const platform::SignalQueue& signals,
              const std::function<void()>& on_change);

// schedules.cpp
// Turns the schedules' times into tasks.
class Timetable {
 public:
  // Call this at the start and after each reload.
  void load(std::shared_ptr<const Config> config, const store::Store& store, Time now);

  // Of the times that a schedule has missed, only the latest fires.
  void queue_due(const store::Store& store, Time now);

 private:
  struct Entry {
    const ServedProject* project;
    const Schedule* schedule;
    Time next;
  };

  std::shared_ptr<const Config> config_;
  std::vector<Entry> entries_;
};

// retention.cpp
// Removes what is older than the configuration keeps. Results, curves and diagnoses always stay.
void sweep(const Hub& hub, const store::Store& store, Time now);

double free_gib(const platform::Path& path);

}  // namespace meshci::service
