#pragma once

// What is done for each kind of task. Each runs on a thread of its own, and throws if it has to be tried again.

#include "core/morning.h"
#include "core/task.h"
#include "report/pipeline_text.h"
#include "service/forge.h"
#include "service/hub.h"

namespace meshci::service {

struct Desk {
  Hub& hub;
  store::Store& store;
  const Config& config;
  const ServedProject& project;
  ForgeTurns& turns;
  const Task& task;
  Record payload;

  // For the commands in what people are sent.
  report::Invocation invocation() const {
    return {.server = config.url.empty() ? "http://" + config.listen : config.url};
  }
};

// schedules.cpp
void fire_schedule(const Desk& desk);

// pulls.cpp
void take_pull_event(const Desk& desk);
void post_status(const Desk& desk);
void post_comment(const Desk& desk);

// notices.cpp
void notify(const Desk& desk, const Pipeline& pipeline);
void tell_team(const Desk& desk, const std::string& event, const std::string& subject, const std::string& text);

// delivery.cpp
void deliver_notice(const Desk& desk);

}  // namespace meshci::service
