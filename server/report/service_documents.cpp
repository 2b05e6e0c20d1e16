#include "server/report/service_documents.h"

#include "server/report/document_codec.h"

namespace meshci {

void fields(const AuditEntry& it, auto&& field) {
  field("id", it.id);
  field("time", it.time);
  field("actor", it.actor);
  field("address", it.address);
  field("action", it.action);
  field("detail", it.detail);
}

}  // namespace meshci

namespace meshci::report {
namespace {

struct TokenDocument {
  Token token;
  Time now;
};

void fields(const TokenDocument& it, auto&& field) {
  field("id", it.token.id);
  field("name", it.token.name);
  field("role", it.token.role);
  field("status", it.token.status_at(it.now));
  field("created_at", it.token.created_at);
  field("expires_at", it.token.expires_at);
  field("revoked_at", it.token.revoked_at);
}

struct TaskDocument {
  Task task;
};

void fields(const TaskDocument& it, auto&& field) {
  field("id", it.task.id);
  field("kind", it.task.kind);
  field("project", it.task.project);
  field("key", it.task.key);
  field("status", std::string(it.task.is_closed ? "given_up" : "waiting"));
  field("created_at", it.task.created_at);
  field("due_at", it.task.due_at);
  field("failures", it.task.failures);
  field("error", it.task.error);
}

}  // namespace

void fields(const ProblemDetails& it, auto&& field) {
  field("type", std::string("about:blank"));
  field("title", it.title);
  field("status", it.status);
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

void fields(const ScheduleDocument& it, auto&& field) {
  field("scope", it.scope);
  field("branch", it.branch);
  field("cron", it.cron);
  field("timezone", it.timezone);
  field("next", it.next);
}

void fields(const ProjectDocument& it, auto&& field) {
  field("name", it.name);
  field("scopes", it.scopes);
  field("clusters", it.clusters);
  field("schedules", it.schedules);
}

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

void fields(const StatusEvent& it, auto&& field) {
  field("pipeline", it.item.pipeline);
  field("job", it.item.job);
  field("status", it.item.status);
  field("time", it.item.time);
}

void fields(const PrunedDocument& it, auto&& field) {
  field("files", it.pruned.files);
  field("logs", it.pruned.logs);
  field("bytes", it.pruned.bytes);
  field("left", it.pruned.left);
  field("dry_run", it.is_dry_run);
}

void fields(const CopiedDocument& it, auto&& field) {
  field("pipelines", it.copied.pipelines);
  field("unfinished", it.copied.unfinished);
  field("log_files", it.copied.log_files);
}

void fields(const DemoDocument& it, auto&& field) {
  field("url", unless_empty(it.url));
  field("token", it.token);
  field("state", it.state);
  field("tree", it.tree);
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
