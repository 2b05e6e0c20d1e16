#pragma once

// What each kind of outbox task carries. It is stored as one flat JSON object of strings, under the names in `fields`.

#include "common/core/task.h"
#include "server/service/forge/forge.h"

namespace meshci::service {

// A schedule's time has come.
struct DueSchedule {
  static constexpr TaskKind kKind = TaskKind::schedule;
  std::string key;
  Time due;

  void fields(auto&& field) {
    field("key", key);
    field("due", due);
  }
};

// A pipeline that the service started has a new status, which someone must be told.
struct FollowUp {
  static constexpr TaskKind kKind = TaskKind::follow_up;
  std::int64_t pipeline = 0;

  void fields(auto&& field) { field("pipeline", pipeline); }
};

enum class PullEventKind {
  push,
  approval,   // "/ok to test"
  agreement,  // "/ok to excuse"
  renewal,    // The pull request was reopened, or has a new base.
  closing,
  look,   // Something may have changed, or been said, that no event has told.
  queue,  // It may have entered or left a merge queue.
  rerun,  // A check's Re-run button. It names a commit, and no pull request.
};
constexpr auto names_of(PullEventKind) {
  return name_list("push", "approval", "agreement", "renewal", "closing", "look", "queue", "rerun");
}

struct PullEvent {
  static constexpr TaskKind kKind = TaskKind::pull_event;
  PullEventKind kind = PullEventKind::push;
  std::int64_t number = 0;
  std::string commit;
  User actor;
  std::int64_t comment = 0;  // The id of the comment that gave the command.

  void fields(auto&& field) {
    field("kind", kind);
    field("number", number);
    field("commit", commit);
    field("actor", actor.name);
    field("actor_id", actor.id);
    field("comment", comment);
  }
};

enum class Polled { pull_requests, merge_queue };
constexpr auto names_of(Polled) { return name_list("pull_requests", "merge_queue"); }

struct Poll {
  static constexpr TaskKind kKind = TaskKind::poll;
  Polled list = Polled::pull_requests;

  void fields(auto&& field) { field("list", list); }
};

struct StatusToPost {
  static constexpr TaskKind kKind = TaskKind::status;
  CommitStatus status;

  void fields(auto&& field) { fields_of(status, field); }

  static void fields_of(CommitStatus& status, auto&& field) {
    field("commit", status.commit);
    field("branch", status.branch);
    field("base", status.base);
    field("number", status.number);
    field("queue_ref", status.queue_ref);
    field("state", status.state);
    field("description", status.description);
    field("url", status.url);
    field("details", status.details);
    field("pipeline", status.pipeline);
  }
};

// The main comment is posted only if the pull request still has this head and base.
struct CommentToPost {
  static constexpr TaskKind kKind = TaskKind::comment;
  std::int64_t number = 0;
  std::string commit;
  std::string base;
  std::string text;
  std::string topic;  // Empty for the main comment.

  void fields(auto&& field) {
    field("number", number);
    field("commit", commit);
    field("base", base);
    field("text", text);
    field("topic", topic);
  }
};

struct Notice {
  static constexpr TaskKind kKind = TaskKind::notice;
  std::string event;
  std::string subject;
  std::string text;
  std::string report;  // The morning report's JSON, if the notice is about a pipeline.
  std::string owner;   // Empty if it is for the whole team.
  std::string receiver;

  void fields(auto&& field) {
    field("event", event);
    field("subject", subject);
    field("text", text);
    field("report", report);
    field("owner", owner);
    field("receiver", receiver);
  }
};

enum class IssueNewsKind { fails, returned, culprit, fixed };
constexpr auto names_of(IssueNewsKind) { return name_list("fails", "returned", "culprit", "fixed"); }

// What has become of an issue's incident. What is done about it depends on how the issue then stands.
struct IssueNews {
  static constexpr TaskKind kKind = TaskKind::issue;
  std::int64_t issue = 0;  // Its id in the store.
  IssueNewsKind kind = IssueNewsKind::fails;
  std::string about;  // It tells this news from other news of its kind.
  std::string comment;
  // News of a failure has these too.
  std::string title;
  std::string description;
  Time run_began;

  void fields(auto&& field) {
    field("issue", issue);
    field("kind", kind);
    field("about", about);
    field("comment", comment);
    field("title", title);
    field("description", description);
    field("run_began", run_began);
  }
};

struct FoundCulprit {
  static constexpr TaskKind kKind = TaskKind::culprit;
  std::int64_t bisection = 0;

  void fields(auto&& field) { field("bisection", bisection); }
};

// A trusted user has agreed to a pull request's excuses.
struct Agreement {
  static constexpr TaskKind kKind = TaskKind::mark;
  std::string by;

  void fields(auto&& field) { field("by", by); }
};

template <class Payload>
Task task_with(Payload payload, std::string key, std::string lane = "", std::string project = "") {
  FlatJson stored;
  payload.fields([&](const char* name, const auto& value) { stored.set(name, value); });
  return {Payload::kKind, std::move(key), std::move(lane), std::move(project), stored.to_json()};
}

template <class Payload>
Payload payload_of(const Task& task) {
  const FlatJson stored = FlatJson::parse(task.payload).value();
  Payload payload;
  payload.fields([&](const char* name, auto& value) { stored.get(name, value); });
  return payload;
}

}  // namespace meshci::service
