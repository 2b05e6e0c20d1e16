#include <nlohmann/json.hpp>

#include "common/core/json.h"
#include "server/api/http.h"

namespace meshci::api {
namespace {

const char* title_of(int status) {
  static const std::map<int, const char*> titles = {{400, "Bad Request"},
                                                    {401, "Unauthorized"},
                                                    {403, "Forbidden"},
                                                    {404, "Not Found"},
                                                    {405, "Method Not Allowed"},
                                                    {408, "Request Timeout"},
                                                    {409, "Conflict"},
                                                    {410, "Gone"},
                                                    {413, "Content Too Large"},
                                                    {422, "Unprocessable Content"},
                                                    {429, "Too Many Requests"},
                                                    {431, "Request Header Fields Too Large"},
                                                    {503, "Service Unavailable"},
                                                    {507, "Insufficient Storage"}};
  return titles.contains(status) ? titles.at(status) : "Internal Server Error";
}

}  // namespace

Response response_of(std::string body, std::string type, int status) {
  return {status, std::move(type), std::make_shared<const std::string>(std::move(body))};
}

Response problem(int status, const std::string& detail, const std::string& fix) {
  return problem(status, InputError{.message = detail, .fix = fix});
}

Response problem(int status, const InputError& error) {
  Json json = {{"type", "about:blank"}, {"title", title_of(status)}, {"status", status}, {"detail", error.message}};
  if (!error.fix.empty()) json["fix"] = error.fix;
  if (!error.file.empty()) json["file"] = error.file;
  if (error.line != 0) json["line"] = error.line;
  return response_of(to_text(json) + "\n", "application/problem+json", status);
}

}  // namespace meshci::api
