
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "server/api/route.h"
#include "server/service/web.h"
#include "store/history/lookup.h"

namespace meshci::api {
namespace {

constexpr int kUsualPage = 50;
constexpr int kLargestPage = 1000;

}  // namespace

int Call::limit() const { return count("limit").value_or(kUsualPage); }

report::Invocation Call::invocation() const {
  return {.server = config->url.empty() ? "http://" + request.header("host") : config->url};
}

std::string Call::prefix() const {
  for (const char* scheme : {"https://", "http://"}) {
    const std::string origin = scheme + request.header("host");
    if (config->url.starts_with(origin + "/")) return config->url.substr(origin.size());
  }
  return "";
}

std::string Call::link_to_page(std::int64_t cursor) const {
  std::string link =
      fmt::format("{}{}?cursor={}", prefix(), request.target.substr(0, request.target.find('?')), cursor);
  for (const auto& [name, value] : request.query)
    link += name == "cursor" ? "" : fmt::format("&{}={}", name, service::url_encoded(value));
  return fmt::format("<{}>; rel=\"next\"", link);
}

std::vector<Parameter> printable(std::vector<Parameter> more) {
  more.push_back({"format", Type::text, "`text` is what the command line prints", false, {"json", "text"}});
  more.push_back({"color", Type::flag, "ANSI colours in that text"});
  return more;
}

std::vector<Parameter> pageable(std::vector<Parameter> more) {
  more.push_back(integer_in("limit", "How many a page; 50 by default", 1, kLargestPage));
  more.push_back({"cursor", Type::integer, "The last page's next_cursor"});
  return more;
}

std::vector<Parameter> of_a_night(std::vector<Parameter> more) {
  for (const char* name : {"project", "scope", "branch"})
    more.push_back({name, Type::text, "Whose latest night, where none is named"});
  return more;
}

Result<PipelineHeader> find_pipeline(const Call& call, const std::string& word) {
  const auto id =
      history::find_pipeline(call.store, word, {call.text("branch"), call.text("project"), call.text("scope")});
  if (!id) return fail(id.error());
  return call.store.pipelines.header(*id).value();
}

Result<const service::ServedProject*> find_project(const Call& call, const std::optional<std::string>& name) {
  const auto& projects = call.config->projects;
  if (!name && projects.size() == 1) return &projects.begin()->second;
  if (const auto* project = call.config->project(name.value_or(""))) return project;
  return fail(
      {.message = name ? fmt::format("no project '{}' is served", *name) : "no project is named",
       .fix = call.actor.empty() ? "" : fmt::format("name one of: {}", fmt::join(std::views::keys(projects), ", "))});
}

store::Store& store_of(const service::Hub& hub) {
  thread_local std::optional<store::Store> store;
  if (!store) store.emplace(hub.open_store());
  return *store;
}

}  // namespace meshci::api
