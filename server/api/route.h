#pragma once

// A route is described once. The router checks each request against that, and the OpenAPI document is made from it.

#include <functional>

#include "common/core/node_report.h"
#include "common/core/token.h"
#include "server/api/reply.h"
#include "server/report/pipeline_text.h"
#include "server/service/hub.h"

namespace meshci::api {

constexpr const char* kHtml = "text/html; charset=utf-8";
constexpr const char* kText = "text/plain; charset=utf-8";
constexpr const char* kMarkdown = "text/markdown; charset=utf-8";
constexpr double kLargestNumber = 1e15;

enum class Type { text, texts, integer, number, flag };

// A parameter is in the query of a GET or DELETE, and otherwise in the body's JSON object.
struct Parameter {
  const char* name;
  Type type = Type::text;
  const char* description = "";
  bool is_required = false;
  std::vector<std::string_view> choices;
  double least = 0;
  double most = kLargestNumber;
};

// The parameters of one request, checked against its route's.
class Values {
 public:
  static Result<Values> read(const Request& request, const std::vector<Parameter>& parameters);

  std::optional<std::string> text(const std::string& name) const;
  std::vector<std::string> texts(const std::string& name) const;
  std::optional<std::int64_t> integer(const std::string& name) const;
  std::optional<int> count(const std::string& name) const;
  std::optional<double> number(const std::string& name) const;
  bool flag(const std::string& name) const { return text(name) == "true"; }

  // The text is the same for the same values, in whatever order and spacing they were sent.
  std::string to_json() const;

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

struct Traffic {
  std::atomic<const HttpServer*> server = nullptr;
  std::array<std::atomic<std::int64_t>, 6> by_hundred{};
};

// One authorised request, with the project, pipeline and job that its path names.
struct Call : Values {
  const Request& request;
  service::Hub& hub;
  store::Store& store;
  std::shared_ptr<const service::Config> config;
  const Traffic& traffic;
  std::optional<Token> token;
  std::string actor;

  const service::ServedProject* project = nullptr;  // {project}
  PipelineHeader pipeline;                          // {id}
  std::optional<Job> named_job;                     // {job}
  std::int64_t item = 0;                            // {number}

  const Job& job() const { return named_job.value(); }
  Pipeline pipeline_with_only_job() const { return {pipeline, {job()}}; }
  Pipeline whole_pipeline() const { return store.pipelines.find(pipeline.id).value(); }
  int limit() const;
  report::Invocation invocation() const;
  // The path under which a proxy has put the service. It is that of `url`, for a request that came by its host.
  std::string prefix() const;
  report::Style style() const { return {flag("color")}; }

  // The document, or with `format=text` what the command line prints. A header says whether the command would exit 1.
  template <class Document>
  Reply<Document> answer(const Document& document, const std::function<std::string()>& as_text, bool is_well = true,
                         report::Layout layout = report::Layout::indented) const {
    Reply<Document> reply = text("format") == "text" ? Reply<Document>(response_of(as_text(), kText))
                                                     : Reply<Document>(document, 200, layout);
    reply.response.headers.emplace_back("Meshci-Verdict", is_well ? "well" : "wrong");
    return reply;
  }
  // Returns the next page's cursor, if more than a page was fetched.
  template <class Item, class IdOf = std::identity>
  report::Cursor cut_to_page(std::vector<Item>& items, IdOf id_of = {}) const {
    if (std::ssize(items) <= limit()) return std::nullopt;
    items.resize(limit());
    return std::invoke(id_of, items.back());
  }
  // Adds a Link header, if there is a next page.
  template <class Document>
  Reply<Document> paged(Reply<Document> reply, report::Cursor next) const {
    if (next) reply.response.headers.emplace_back("Link", link_to_page(*next));
    return reply;
  }
  std::string link_to_page(std::int64_t cursor) const;
};

// A route's handler, with the schema of the document that the handler returns.
struct Endpoint {
  template <class Document>
  Endpoint(Reply<Document> (*handler)(Call&))
      : answer([handler](Call& call) { return handler(call).response; }), schema(report::schema_of<Document>) {}
  // For a page, an image or a stream.
  Endpoint(Response (*handler)(Call&)) : answer(handler) {}

  std::function<Response(Call&)> answer;
  Json (*schema)(Schemas&) = nullptr;
};

struct RouteTraits {
  bool is_cached = false;  // Its response for a pipeline that has ended goes into the ResponseCache.
  // It fetches, exports, diagnoses or reads a work_dir. A cancel or a webhook must not wait behind it.
  bool is_slow = false;
  int status = 200;
  const char* type = kJson;
};

struct Route {
  const char* method;
  const char* path;
  std::optional<Role> role;  // The lowest role that may call it. Empty if it needs no token.
  const char* summary;
  Endpoint endpoint;
  std::vector<Parameter> parameters;
  RouteTraits traits;
};

// Each adds parameters that several routes share: the output format, paging, and the choice of a night.
std::vector<Parameter> printable(std::vector<Parameter> more = {});
std::vector<Parameter> pageable(std::vector<Parameter> more = {});
std::vector<Parameter> of_a_night(std::vector<Parameter> more);

inline Parameter integer_in(const char* name, const char* description, double least, double most = kLargestNumber) {
  return {name, Type::integer, description, false, {}, least, most};
}

template <class Enum>
Parameter choice_of(const char* name, const char* description) {
  static constexpr auto kNames = names_of(Enum{});
  return {name, Type::text, description, false, {kNames.begin(), kNames.end()}};
}

// A number, `last`, `night` or `newest`.
Result<PipelineHeader> find_pipeline(const Call& call, const std::string& word);
// The project that is named, or the only one that is served.
Result<const service::ServedProject*> find_project(const Call& call, const std::optional<std::string>& name);

// The calling thread's own connection to the store.
store::Store& store_of(const service::Hub& hub);

// Each group of routes has a file of its own.
std::vector<Route> start_routes();
std::vector<Route> pipeline_routes();
std::vector<Route> log_routes();
std::vector<Route> history_routes();
std::vector<Route> triage_routes();
std::vector<Route> operation_routes();
std::vector<Route> dashboard_routes();

const std::vector<Route>& all_routes();
std::string openapi_json(const std::string& prefix = "");

// These are in Prometheus's text format.
std::string metrics_text(const Call& call);
std::string fleet_metrics_text(const std::vector<ClusterNode>& nodes, Time now);

}  // namespace meshci::api
