#include "web/page.h"

#include <cassert>

#include "common/core/embedded.h"

namespace meshci::web {

std::string_view page() { return embedded::dashboard().at("index.html"); }

std::string_view gzipped_page() { return embedded::dashboard().at("index.html.gz"); }

// The page has the rest of it in a <meta> too, for when it is a file. This part works only in a header.
std::string policy() { return std::string(embedded::dashboard().at("policy.txt")) + "; frame-ancestors 'none'"; }

std::string page_with(std::string_view answers) {
  assert(answers.find('<') == std::string_view::npos);
  std::string text(page());
  return text.insert(text.rfind("</body>"),
                     std::string(R"(<script type="application/json" id="answers">)").append(answers) + "</script>\n");
}

}  // namespace meshci::web
