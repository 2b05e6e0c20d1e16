#pragma once

#include "server/api/http.h"
#include "server/report/documents.h"

namespace meshci::api {

// What the handler of a JSON route returns. The route's schema is that of `Document`, so the two cannot differ.
template <class Document>
struct Reply {
  Reply(const Document& document, int status = 200, report::Layout layout = report::Layout::indented)
      : response(response_of(report::to_json(document, layout) + (layout == report::Layout::one_line ? "\n" : ""),
                             kJson, status)) {}
  // A problem, another format, or deferred().
  Reply(Response other) : response(std::move(other)) {}
  // What fail() returns.
  Reply(const tl::unexpected<InputError>& refusal) : response(problem(422, refusal.value())) {}

  Response response;
};

// For a document with many small values, whose size indentation would double.
template <class Document>
Reply<Document> on_one_line(const Document& document, int status = 200) {
  return {document, status, report::Layout::one_line};
}

}  // namespace meshci::api
