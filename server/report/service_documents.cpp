#include "server/report/service_documents.h"

#include "server/report/document_codec.h"

namespace meshci {

void fields(const AuditEntry& it, auto&& field) { MESHCI_FIELDS(it, id, time, actor, address, action, detail); }

}  // namespace meshci

namespace meshci::report {
namespace {

struct TokenDocument {
  Token token;
  Time now;
};

void fields(const TokenDocument& it, auto&& field) {
  MESHCI_FIELDS(it.token, id, name, role);
  field("status", it.token.status_at(it.now));
  MESHCI_FIELDS(it.token, created_at, expires_at, revoked_at);
}

struct TaskDocument {
  Task task;
};

void fields(const TaskDocument& it, auto&& field) {
  MESHCI_FIELDS(it.task, id, kind, project, key);
  field("status", std::string(it.task.is_closed ? "given_up" : "waiting"));
  MESHCI_FIELDS(it.task, created_at, due_at, failures, error);
}

}  // namespace

void fields(const ProblemDetails& it, auto&& field) {
  field("type", std::string("about:blank"));
  MESHCI_FIELDS(it, title, status);
  field("detail", it.error.message);
  field("fix", Omittable<std::string>{unless_empty(it.error.fix)});
  field("file", Omittable<std::string>{unless_empty(it.error.file)});
  field("line", Omittable<int>{unless_zero(it.error.line)});
}

void fields(const ErrorDocument& it, auto&& field) { field("error", it.error); }

void fields(const HealthDocument& it, auto&& field) { field("status", it.status); }

void fields(const HookReceipt& it, auto&& field) { field("outcome", it.outcome); }

void fields(const SessionDocument& it, auto&& field) {
  field("name", it.token ? std::optional(it.token->name) : std::nullopt);
  field("role", it.token ? std::optional(it.token->role) : std::nullopt);
}

void fields(const ScheduleDocument& it, auto&& field) { MESHCI_FIELDS(it, scope, branch, cron, timezone, next); }

void fields(const ProjectDocument& it, auto&& field) { MESHCI_FIELDS(it, name, scopes, clusters, schedules); }

void fields(const QueueDocument& it, auto&& field) {
  field("paused", it.is_paused);
  field("running_jobs", it.running_jobs);
}

void fields(const NewToken& it, auto&& field) {
  field("token", it.secret);
  fields(TokenDocument{it.token, it.token.created_at}, field);
}

void fields(const TokenList& it, auto&& field) { field("tokens", each_as<TokenDocument>(it.tokens, it.now)); }

void fields(const TaskList& it, auto&& field) { field("tasks", each_as<TaskDocument>(it.tasks)); }

void fields(const StatusEvent& it, auto&& field) { MESHCI_FIELDS(it.item, pipeline, job, status, time); }

void fields(const PrunedDocument& it, auto&& field) {
  MESHCI_FIELDS(it.pruned, files, logs, bytes, left);
  field("dry_run", it.is_dry_run);
}

void fields(const CopiedDocument& it, auto&& field) { MESHCI_FIELDS(it.copied, pipelines, unfinished, log_files); }

void fields(const DemoDocument& it, auto&& field) {
  field("url", unless_empty(it.url));
  MESHCI_FIELDS(it, token, state, tree);
}

MESHCI_API_DOCUMENT(AuditPage);
MESHCI_API_DOCUMENT(HealthDocument);
MESHCI_API_DOCUMENT(HookReceipt);
MESHCI_API_DOCUMENT(NewToken);
MESHCI_API_DOCUMENT(ProblemDetails);
MESHCI_API_DOCUMENT(ProjectList);
MESHCI_API_DOCUMENT(QueueDocument);
MESHCI_API_DOCUMENT(SessionDocument);
MESHCI_API_DOCUMENT(TaskPage);
MESHCI_API_DOCUMENT(TokenList);
MESHCI_DOCUMENT(AuditList);
MESHCI_DOCUMENT(CopiedDocument);
MESHCI_DOCUMENT(DemoDocument);
MESHCI_DOCUMENT(ErrorDocument);
MESHCI_DOCUMENT(PrunedDocument);
MESHCI_DOCUMENT(StatusEvent);

}  // namespace meshci::report
