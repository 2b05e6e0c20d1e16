#include "common/logs/log_file.h"

#include <fcntl.h>

#include <fmt/compile.h>

#include "common/core/text.h"
#include "common/logs/compression.h"

namespace meshci::logs {
namespace {

template <class Number>
Number take_number(std::string_view& rest) {
  return parse_number<Number>(take_until(rest, '\t')).value_or(-1);
}

}  // namespace

FrameBuilder::FrameBuilder(const LogFrame& previous)
    : frame_{.offset = previous.offset + previous.size, .first_line = previous.end_line()} {}

std::int64_t FrameBuilder::add(const Line& line) {
  fmt::format_to(std::back_inserter(text_), FMT_COMPILE("{}\t{}\t{}\t{}\t"), line.time.time_since_epoch().count(),
                 line.node, line.rank.value_or(-1), line.is_note ? "note" : "out");
  text_.append(line.text).push_back('\n');
  return frame_.first_line + frame_.lines++;
}

LogFrame FrameBuilder::write_to(const platform::Path& log) {
  const std::string bytes = compress(text_);
  frame_.size = std::ssize(bytes);
  std::filesystem::create_directories(log.parent_path());
  const platform::Descriptor file = platform::open_file(log, O_WRONLY | O_CREAT);
  if (!platform::write_at(file, frame_.offset, bytes) || ::ftruncate(file.get(), frame_.offset + frame_.size) != 0 ||
      ::fdatasync(file.get()) != 0) {
    platform::throw_errno("write " + log.string());
  }
  return frame_;
}

void read_frame(const platform::Path& log, const LogFrame& frame, const LineVisitor& visit) {
  const auto text = decompress(platform::read_range(log, frame.offset, frame.size).value_or(""));
  if (!text) {
    throw EnvironmentError(fmt::format("{} is missing or damaged from line {}", log.string(), frame.first_line));
  }
  Line line{.number = frame.first_line};
  for (std::string_view rest = *text; !rest.empty(); ++line.number) {
    line.time = Time(Time::duration(take_number<std::int64_t>(rest)));
    line.node = take_number<int>(rest);
    const int rank = take_number<int>(rest);
    line.rank = rank < 0 ? std::nullopt : std::optional(rank);
    line.is_note = take_until(rest, '\t') == "note";
    line.text = take_until(rest, '\n');
    visit(line);
  }
}

}  // namespace meshci::logs
