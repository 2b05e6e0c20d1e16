#include "analysis/triage/scan/tracebacks.h"

#include <utility>

#include <fmt/core.h>

#include "analysis/triage/rules/pattern.h"
#include "common/logs/text.h"

namespace meshci::triage {
namespace {

constexpr int kMostStrayLines = 12;
constexpr int kMostContinuations = 6;
constexpr std::size_t kMostFrameBytes = 2000;
constexpr std::size_t kMostMessageBytes = 4000;

// Servers often catch a fatal exception, log it with one of these words, and then exit.
bool announces_fatal_error(std::string_view before_traceback) {
  static const Pattern fatal("hit an exception|Uncaught|CRITICAL|FATAL");
  return fatal.is_in(before_traceback);
}

bool is_blank(std::string_view text) { return text.find_first_not_of(" \t") == std::string_view::npos; }

// Recognises the box that the rich library draws around a traceback.
bool is_boxed(std::string_view body) { return body.starts_with("│") || body.starts_with("╰"); }

// Repairs a line that two ranks wrote at once, such as "ExceptionException: : text".
std::string without_interleaving(std::string_view text) {
  static const Pattern interleaved(R"(^([\w.]+?(?:Error|Exception))(?:[\w.]+(?:Error|Exception)|Exception|: )+: )");
  std::string mended = logs::shortened(text, kMostMessageBytes);
  if (mended.starts_with(": ")) mended.insert(0, "Error");
  if (has(mended, ": : ")) RE2::Replace(&mended, interleaved, R"(\1: )");
  return mended;
}

}  // namespace

bool is_library(std::string_view file) {
  return has(file, "site-packages") || has(file, "dist-packages") || has(file, "/lib/python") ||
         has(file, "/lib64/python") || file.starts_with('<') || file.ends_with("/bin/torchrun") ||
         has(file, "torchinductor_");
}

std::string Frame::place() const {
  return fmt::format("{}:{}{}{}", file, line, function.empty() ? "" : " in ", function);
}

TracebackReader::Kind TracebackReader::add(std::int64_t number, std::string_view text, const Unprefixed& line) {
  const std::string_view body = line.body;
  if (is_blank(body)) return Kind::inside;
  const bool follows_record = std::exchange(after_record_, open_for_ == 0 && has(text.substr(0, 100), "ERROR"));
  if (const std::size_t column = body.find("Traceback (most recent call last)"); column != std::string_view::npos) {
    open_for_ = kMostStrayLines;
    column_ = column;
    continuations_left_ = 0;
    // logging.exception prints a record and then a traceback, which at a module's top looks uncaught.
    was_logged_ = follows_record;
    current_ = {.worker_rank = line.worker_rank,
                .link = body.substr(0, column).ends_with("Original ") ? Exception::Link::caused : current_.link,
                .uncaught = announces_fatal_error(body.substr(0, column)),
                .in_thread = current_.in_thread,
                .ignored = current_.ignored || is_warning_or_info(text.substr(0, text.size() - body.size() + column))};
    return Kind::inside;
  }
  if (const std::size_t column = body.find("what(): "); column != std::string_view::npos) {
    const std::string message = logs::shortened(body.substr(column), kMostMessageBytes);
    return finish({.text = message, .uncaught = true, .is_native = true}, line);
  }
  if (add_preamble(body)) return Kind::inside;
  if (const auto kind = add_frame(number, body)) return *kind;
  if (open_for_ > 0 && is_boxed(body)) return Kind::inside;

  // The header's prefix may be a logger's, which every line has, or a progress bar's, which no other line has.
  const std::string_view shifted = body.substr(open_for_ > 0 ? std::min(column_, body.size()) : 0);
  for (const std::string_view part : {body, shifted}) {
    const auto found = exception_in(part);
    if (!found) continue;
    const bool is_quoted = is_warning_or_info(text.substr(0, found->data() - text.data()));
    // A warning from the other stream can fall between a traceback's lines, and does not end it.
    if (is_quoted && !current_.ignored && !current_.frames.empty()) break;
    current_.text = without_interleaving(*found);
    current_.ignored = current_.ignored || is_quoted;
    open_for_ = 0;
    return finish(std::exchange(current_, {}), line);
  }
  if (open_for_ == 0) return after_exception(line);
  if (body.starts_with("  ") || (column_ > 0 && shifted.starts_with("  "))) {
    if (current_.source.empty()) current_.source = logs::shortened(trimmed(shifted), 200);
    if (std::exchange(awaits_source_, false) && current_.frame) current_.frame->source = logs::shortened(shifted, 200);
    return Kind::inside;
  }
  if (--open_for_ == 0) current_ = {};
  return Kind::outside;
}

TracebackReader::Kind TracebackReader::finish(Exception exception, const Unprefixed& line) {
  finished_ = std::move(exception);
  if (line.worker_rank) finished_.worker_rank = line.worker_rank;
  continuations_left_ = kMostContinuations;
  stamps_ = line.stamps;
  return Kind::exception;
}

bool TracebackReader::add_preamble(std::string_view body) {
  if (!has(body, "xception") && !has(body, "rror")) return false;
  static const Pattern ignoring(
      R"(Exception ignored |--- Logging error ---|Error in atexit\._run_exitfuncs|Error waiting on exit barrier)");
  using Link = Exception::Link;
  const Link link = has(body, "During handling of the above exception")     ? Link::while_handling
                    : has(body, "The above exception was the direct cause") ? Link::caused
                                                                            : Link::none;
  const bool chains = link != Link::none;
  const bool ignores = ignoring.is_in(body);
  const bool in_thread = has(body, "Exception in thread ");
  if (!chains && !ignores && !in_thread) return false;
  current_ = {.link = link,
              .in_thread = in_thread || (chains && finished_.in_thread),
              .ignored = ignores || (chains && finished_.ignored)};
  open_for_ = kMostStrayLines;
  continuations_left_ = 0;
  return true;
}

std::optional<TracebackReader::Kind> TracebackReader::add_frame(std::int64_t number, std::string_view body) {
  static const Pattern python(R"re(File "([^"]+)", line (\d{1,8})(,? in [\w<>.]+)?)re");
  static const Pattern rich(R"(│ (\S+\.py):(\d{1,8})( in [\w<>]+)?)");
  std::string file;
  std::string function;
  Frame frame;
  const bool is_frame = has(body, "File \"") ? python.is_in(body, &file, &frame.line, &function)
                                             : is_boxed(body) && rich.is_in(body, &file, &frame.line, &function);
  if (!is_frame) return std::nullopt;
  frame.file = logs::shortened(file.substr(file.find_last_of("/\\") + 1), 100);
  frame.function = logs::shortened(function.substr(function.rfind(' ') + 1), 100);
  frame.is_own = !is_library(file);
  frame.evidence = {number, logs::shortened(body.substr(std::min(body.find("File \""), body.find(file))), 400)};
  if (function.starts_with(" in") && !is_boxed(body)) {
    crash_frame_ = std::move(frame);
    return Kind::crash_frame;
  }

  const bool is_top = frame.function == "<module>" || frame.function == "_run_module_as_main" || function.empty();
  if (current_.frames.empty() && is_top && !was_logged_ && !has(file, "-packages")) {
    current_.uncaught = true;
    current_.top = {logs::shortened(file, kMostFrameBytes), frame.line};
  }
  current_.frames += fmt::format("{} in {}\n", file, frame.function);
  if (current_.frames.size() > kMostFrameBytes) current_.frames.erase(0, current_.frames.size() - kMostFrameBytes);
  current_.source.clear();
  awaits_source_ = frame.is_own || !current_.frame || !current_.frame->is_own;
  if (awaits_source_) current_.frame = std::move(frame);
  open_for_ = kMostStrayLines;
  continuations_left_ = 0;
  return Kind::inside;
}

// Inside a traceback any class can be an exception. Outside one, only a name such as ValueError is accepted.
std::optional<std::string_view> TracebackReader::exception_in(std::string_view body) const {
  static const Pattern error_class(
      R"(^((?:\w+\.)*(?:[A-Z_]\w*(?:Error|Exception):(?: .*)?|KeyboardInterrupt|MemoryError)|(?:\w+\.)+(?:exc|errors|exceptions)\.[A-Z]\w+: .*)$)");
  static const Pattern any_class(
      R"(^((?:[\w<>]+\.)*_?[A-Z]\w*(?:Error|Exception|Interrupt|Exit|Iteration)|(?:[\w<>]+\.)+_?[A-Z]\w*[a-z]\w*(?::.*)?|)"
      R"((?:\w+\.)+\w*(?:error|timeout): .*|(?:Exception|_?[A-Z][a-z]+[A-Z]\w*[a-z]): .*|[A-Z]\w*(?:Error|Exception):)$)");
  // An exception can follow another rank's line of source, or a prefix of no known form.
  static const Pattern glued(R"((?:^|[^\w."'(])((?:[a-z_]\w*\.)*[A-Z]\w*(?:Error|Exception): .*))");
  // A class of one word is accepted only straight after the frames. Even there, "Epoch: 3" is another rank's line.
  static const Pattern one_word(R"(^[A-Z][a-z]+: [^\d ])");
  if (open_for_ == kMostStrayLines && !current_.frames.empty() && one_word.is_in(body) && !is_warning_or_info(body))
    return body;
  const bool names_error = has(body, "Error") || has(body, "Exception") || has(body, "Interrupt");
  if (!names_error && open_for_ == 0 && !has(body, ".exc")) return std::nullopt;
  if (open_for_ > 0 && body.starts_with(": ")) return body;  // Another rank's output has cut off its class.
  std::vector<std::string_view> groups = error_class.groups_in(body);
  if (groups.empty() && open_for_ > 0) groups = any_class.groups_in(body);
  const bool is_source = has(body, "except ") || has(body, "# ");
  if (groups.empty() && open_for_ > 0 && names_error && !is_source) groups = glued.groups_in(body);
  return groups.empty() ? std::nullopt : std::optional(groups[1]);
}

TracebackReader::Kind TracebackReader::after_exception(const Unprefixed& line) {
  continuations_left_ = line.stamps > stamps_ ? 0 : continuations_left_;
  if (continuations_left_ == 0) return Kind::outside;
  --continuations_left_;
  return Kind::continuation;
}

}  // namespace meshci::triage
