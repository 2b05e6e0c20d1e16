#pragma once

// The documents of the service itself, and of the commands that look after a state directory.

#include "common/core/pruned.h"
#include "common/core/task.h"
#include "common/core/token.h"
#include "server/report/documents.h"
#include "store/sql/backup.h"
#include "store/sql/listings.h"

namespace meshci::report {

// An error of the API, as RFC 9457 has it.
struct ProblemDetails {
  int status = 0;
  std::string title;
  InputError error;
};

enum class HealthStatus { ok, stuck, disk_full };
constexpr auto names_of(HealthStatus) { return name_list("ok", "stuck", "disk_full"); }

struct HealthDocument {
  HealthStatus status = HealthStatus::ok;
};

enum class HookOutcome { ignored, repeated, queued };
constexpr auto names_of(HookOutcome) { return name_list("ignored", "repeated", "queued"); }

struct HookReceipt {
  HookOutcome outcome = HookOutcome::ignored;
};

struct SessionDocument {
  std::optional<Token> token;  // Empty for a visitor.
};

struct ScheduleDocument {
  std::string scope;
  std::string branch;
  std::string cron;
  std::string timezone;
  Time next;
};

struct ProjectDocument {
  std::string name;
  std::vector<std::string> scopes;
  std::vector<std::string> clusters;
  std::vector<ScheduleDocument> schedules;
};
struct ProjectList : List<"projects", ProjectDocument> {};

struct QueueDocument {
  bool is_paused = false;
  int running_jobs = 0;
};

struct NewToken {
  Token token;
  std::string secret;
};

struct TokenList {
  std::vector<Token> tokens;
  Time now;
};

struct AuditList : List<"entries", AuditEntry> {};
struct AuditPage : Page<AuditList> {};

struct TaskList {
  std::vector<Task> tasks;
};
struct TaskPage : Page<TaskList> {};

// One event of the stream of statuses.
struct StatusEvent {
  store::FeedItem item;
};

struct PrunedDocument {
  Pruned pruned;
  bool is_dry_run = false;
};

struct CopiedDocument {
  store::Copied copied;
};

struct DemoDocument {
  std::string url;  // Empty if the demo is not being served.
  std::string token;
  std::string state;
  std::string tree;
};

}  // namespace meshci::report
