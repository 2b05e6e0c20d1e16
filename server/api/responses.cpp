#include "server/api/http.h"
#include "server/report/service_documents.h"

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
  const report::ProblemDetails details{status, title_of(status), error};
  return response_of(report::to_json(details, report::Layout::one_line) + "\n", "application/problem+json", status);
}

}  // namespace meshci::api
