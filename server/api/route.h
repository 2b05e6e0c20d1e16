#pragma once

// A route is described once. The router checks each request against that, and the OpenAPI document is made from it.

#include <functional>

#include "common/core/token.h"
#include "server/api/http.h"
#include "server/report/pipeline_text.h"
#include "server/service/hub.h"

namespace meshci::api {

constexpr const char* kHtml = "text/html; charset=utf-8";

enum class Type { text, texts, integer, number, flag };

// In the query of a GET or DELETE, and otherwise in a JSON object.
struct Parameter {
  const char* name;
  Type type = Type::text;
  const char* description = "";
  bool is_required = false;
  std::vector<std::string_view> choices;
  double least = 0;
  double most = 1e15;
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

  // The same for the same values, in whatever order and spacing they were sent.
  std::string to_json() const;

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

struct Traffic {
  std::atomic<const HttpServer*> server = nullptr;
  std::array<std::atomic<std::int64_t>, 6> by_hundred{};
};

// One request that has been let in. What its path names has been found.
struct Call : Values {
  const Request& request;
  service::Hub& hub;
  store::Store& store;
  std::shared_ptr<const service::Config> config;
  const Traffic& traffic;
  std::optional<Token> token;
  std::string actor;

  const service::ServedProject* project = nullptr;  // {project}
  Pipeline pipeline;                                // {id}. Its only job is {job}, if the path has that.
  std::int64_t item = 0;                            // {number}

  const Job& job() const { return pipeline.jobs.at(0); }
  Pipeline whole_pipeline() const { return store.pipelines.find(pipeline.id).value(); }
  int limit() const;
  report::Invocation invocation() const;
  report::Style style() const { return {flag("color")}; }

  // As the command line prints it, with `format=text`. The header says whether that would exit 1.
  Response answer(const std::function<std::string()>& json, const std::function<std::string()>& text,
                  bool is_well = true) const;
  // Returns the next page's cursor, if more than a page was fetched.
  template <class Item, class IdOf = std::identity>
  std::optional<std::int64_t> cut_to_page(std::vector<Item>& items, IdOf id_of = {}) const {
    if (std::ssize(items) <= limit()) return std::nullopt;
    items.resize(limit());
    return std::invoke(id_of, items.back());
  }
  // Adds a Link to the next page, and to a JSON document `next_cursor`.
  Response paged(Response response, std::optional<std::int64_t> next) const;
};

struct Route {
  const char* method;
  const char* path;
  std::optional<Role> role;  // The least that may call it. Empty if it needs no token.
  const char* summary;
  Result<Response> (*handler)(Call&);
  std::vector<Parameter> parameters;
  bool is_kept = false;  // Its answer for a pipeline that has ended is remembered.
  int status = 200;
  const char* type = "application/json";
  bool is_slow = false;
};

// For a route that fetches, exports, diagnoses or reads a work_dir. A cancel or a webhook must not wait behind it.
inline Route slow(Route route) {
  route.is_slow = true;
  return route;
}

// What several routes take.
std::vector<Parameter> printable(std::vector<Parameter> more = {});
std::vector<Parameter> pageable(std::vector<Parameter> more = {});
std::vector<Parameter> of_a_night(std::vector<Parameter> more);

template <class Enum>
Parameter choice_of(const char* name, const char* description) {
  static constexpr auto kNames = names_of(Enum{});
  return {name, Type::text, description, false, {kNames.begin(), kNames.end()}};
}

// A number, `last`, `night` or `newest`. Without its jobs but for the one named.
Result<Pipeline> find_pipeline(const Call& call, const std::string& word, const std::optional<std::string>& job);
// The one that is named, or the only one that there is.
Result<const service::ServedProject*> find_project(const Call& call, const std::optional<std::string>& name);

// This thread's own.
store::Store& store_of(const service::Hub& hub);

// One file each.
std::vector<Route> start_routes();
std::vector<Route> pipeline_routes();
std::vector<Route> log_routes();
std::vector<Route> history_routes();
std::vector<Route> triage_routes();
std::vector<Route> operation_routes();
std::vector<Route> dashboard_routes();

const std::vector<Route>& all_routes();
std::string openapi_json();

}  // namespace meshci::api
