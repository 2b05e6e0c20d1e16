#pragma once

#include "server/service/config.h"
#include "store/sql/store.h"

namespace meshci::service {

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

}  // namespace meshci::service
