#include "triage/tracebacks.h"

#include <utility>

#include <fmt/core.h>
#include <re2/re2.h>

#include "logs/text.h"

namespace meshci::triage {
namespace {

constexpr auto kNowhere = std::string_view::npos;

re2::StringPiece piece(std::string_view text) { return {text.data(), text.size()}; }

bool has(std::string_view text, std::string_view part) { return text.find(part) != kNowhere; }

bool is_library(std::string_view file) {
  return has(file, "site-packages/") || has(file, "dist-packages/") || has(file, "/lib/python") ||
         file.starts_with("<frozen");
}

// Inside a traceback any class may be raised. Outside one, only a name that says so is believed.
bool is_exception_line(std::string_view body, bool in_traceback) {
  static const RE2 any_class(R"((?:[\w<>]+\.)*_?[A-Z]\w*[a-z]\w*(?::.*)?|(?:\w+\.)+\w+: .*)", RE2::Latin1);
  static const RE2 error_class(R"((?:\w+\.)*\w+(?:Error|Exception): .*)", RE2::Latin1);
  if (in_traceback) return RE2::FullMatch(piece(body), any_class);
  return (has(body, "Error: ") || has(body, "Exception: ")) && RE2::FullMatch(piece(body), error_class);
}

}  // namespace

std::string_view without_prefixes(std::string_view text) {
  static const RE2 prefixes(R"((?:\d+: )?(?:\[default\d+\]:)?(?:\[rank\d+\]: ?)?(?: +\| )?)", RE2::Latin1);
  if (text.empty() || (text[0] != '[' && text[0] != ' ' && std::isdigit(static_cast<unsigned char>(text[0])) == 0)) {
    return text;
  }
  re2::StringPiece rest = piece(text);
  RE2::Consume(&rest, prefixes);
  return {rest.data(), rest.size()};
}

TracebackReader::Kind TracebackReader::add(std::int64_t number, std::string_view text) {
  const std::string_view whole = without_prefixes(text);
  if (const std::size_t column = whole.find("Traceback (most recent call last):"); column != kNowhere) {
    open_ = true;
    column_ = column;
    current_.frame.reset();
    frame_is_own_ = false;
    return Kind::inside;
  }
  const bool chains =
      has(whole, "During handling of the above exception") || has(whole, "The above exception was the direct cause");
  const bool ignores = whole.starts_with("Exception ignored ") || whole.starts_with("--- Logging error ---");
  const bool in_thread = whole.starts_with("Exception in thread ");
  if (chains || ignores || in_thread) {
    current_ = {.chained = chains,
                .in_thread = in_thread || (chains && finished_.in_thread),
                .ignored = ignores || (chains && finished_.ignored)};
    return Kind::inside;
  }
  if (open_ && has(whole, "  File \"")) {
    add_frame(number, whole);
    return Kind::inside;
  }
  // The header's prefix may be a logger's, which every line has, or a progress bar's, which no other line has.
  const std::string_view shifted = whole.substr(open_ ? std::min(column_, whole.size()) : 0);
  for (const std::string_view body : {whole, shifted}) {
    if (!is_exception_line(body, open_)) continue;
    finished_ = std::exchange(current_, {});
    finished_.text = body;
    open_ = false;
    return Kind::exception;
  }
  return open_ && (whole.starts_with(' ') || shifted.starts_with(' ')) ? Kind::inside : Kind::outside;
}

void TracebackReader::add_frame(std::int64_t number, std::string_view body) {
  static const RE2 pattern(R"re(File "([^"]+)", line (\d+)(?:, in (\S+))?)re", RE2::Latin1);
  std::string file;
  std::string line;
  std::string function;
  if (!RE2::PartialMatch(piece(body), pattern, &file, &line, &function)) return;
  if (frame_is_own_ && is_library(file)) return;
  frame_is_own_ = !is_library(file);
  current_.frame = {
      fmt::format("{}:{}{}{}", file.substr(file.rfind('/') + 1), line, function.empty() ? "" : " in ", function),
      {number, logs::shortened(body.substr(body.find("File \"")), 400)}};
}

}  // namespace meshci::triage
