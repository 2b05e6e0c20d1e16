// Logs by range, and the two streams of server-sent events.

#include <limits>

#include <fmt/format.h>
#include <re2/re2.h>

#include "server/api/log_reader.h"
#include "server/api/route.h"
#include "server/report/log_documents.h"
#include "server/report/service_documents.h"

namespace meshci::api {
namespace {

constexpr int kUsualLines = 1000;
constexpr int kMostLines = 100'000;
constexpr std::size_t kPieceBytes = 64 << 10;  // What one slow viewer can keep in memory.
constexpr int kEventsAtOnce = 500;
constexpr report::Layout kOneLine = report::Layout::one_line;

std::optional<Response> refusal_of(const Call& call) {
  const Job& job = call.job();
  if (call.pipeline.logs_removed) return problem(410, "this pipeline's logs were older than the service keeps them");
  if (call.count("rank") >= job.plan.world_size())
    return problem(404, fmt::format("job {} has the ranks 0 to {}", job.plan.name, job.plan.world_size() - 1));
  if (call.integer("attempt") > std::ssize(job.attempts))
    return problem(
        404, fmt::format("job {} has had {}", job.plan.name, report::counted(std::ssize(job.attempts), "attempt")));
  return std::nullopt;
}

// The attempt that a call names, and a reader of the lines that it wants.
struct Selection {
  int attempt = 1;
  LogReader reader;
};

tl::expected<Selection, Response> selection_of(const Call& call) {
  const Job& job = call.job();
  if (const auto refusal = refusal_of(call)) return tl::unexpected(*refusal);
  if (job.attempts.empty())
    return tl::unexpected(problem(
        404, fmt::format("job {} has no output: it is {}, and has not run", job.plan.name, name_of(job.status))));
  const Attempt& attempt = job.attempts.at(call.integer("attempt").value_or(std::ssize(job.attempts)) - 1);
  LogReader reader{attempt.id, attempt.key, call.count("rank"), job.plan.gpus_per_node};
  if (const auto text = call.text("search")) {
    const auto search = search_for(*text);
    if (!search) return tl::unexpected(problem(400, search.error()));
    reader.search = *search;
  }
  return Selection{attempt.number, std::move(reader)};
}

Reply<report::LogPage> log_page(Call& call) {
  const auto selection = selection_of(call);
  if (!selection) return selection.error();
  if (call.integer("from") && call.integer("before")) return problem(400, "`from` does not go with `before`");
  const LogReader& reader = selection->reader;
  // It is read first, so that a last page has looked at every line up to the total, even while the log grows.
  std::int64_t total = reader.total_lines(call.store);
  const int limit = call.count("limit").value_or(kUsualLines);
  const auto cursor = call.integer("cursor");
  const auto before = call.integer("before");
  LogReader::Page page = before
                             ? reader.page_before(call.store, cursor.value_or(*before), limit)
                             : reader.page_from(call.store, cursor.value_or(call.integer("from").value_or(1)), limit);
  if (!page.lines.empty()) total = std::max(total, page.lines.back().number);
  const report::LogPage document{selection->attempt, total, std::move(page.lines), page.next};
  return call.paged(on_one_line(document), page.next);
}

Reply<report::LogCount> log_count(Call& call) {
  const auto selection = selection_of(call);
  if (!selection) return selection.error();
  const std::int64_t before = call.integer("before").value_or(std::numeric_limits<std::int64_t>::max());
  std::int64_t from = call.integer("from").value_or(1);
  report::LogCount count;
  const bool has_more = selection->reader.read(call.store, from, [&](const logs::Line& line) {
    if (line.number >= before) return false;
    ++count.matches;
    count.last_match = line.number;
    return true;
  });
  count.next_line = std::min(from, before);
  count.has_more = has_more && from < before;
  return count;
}

Response stream_of(Stream stream) {
  return {.type = "text/event-stream", .headers = {{"X-Accel-Buffering", "no"}}, .stream = std::move(stream)};
}

// An event's id is "attempt:line". Unless one attempt is asked for, it goes on through any retry.
Response live_log(Call& call) {
  const Job& job = call.job();
  if (const auto refusal = refusal_of(call)) return *refusal;
  const bool is_one = call.integer("attempt").has_value();
  std::int64_t number = call.integer("attempt").value_or(std::max<std::int64_t>(1, std::ssize(job.attempts)));
  std::int64_t from = call.integer("from").value_or(1);
  LogReader reader{.rank = call.count("rank"), .ranks_per_node = job.plan.gpus_per_node};
  if (const std::string last = call.request.header("last-event-id"); !last.empty()) {
    if (!RE2::FullMatch(last, R"(([1-9]\d{0,3}):(\d{1,15}))", &number, &from))
      return problem(400, "the Last-Event-ID is not one of this stream's");
    ++from;
  }
  return stream_of([&hub = call.hub, id = job.id, is_one, number, from, reader]() mutable {
    const store::Store& store = store_of(hub);
    // The job is read before its log, so one that is seen to have ended has all its lines stored.
    const auto [status, attempts] = store.listings.attempts_of(id);
    Piece piece;
    if (number <= std::ssize(attempts)) {
      std::tie(reader.attempt_id, reader.key) = attempts[number - 1];
      piece.has_more = reader.read(store, from, [&](const logs::Line& line) {
        piece.text += fmt::format("id: {}:{}\nevent: line\ndata: {}\n\n", number, line.number,
                                  report::to_json(report::log_line(line), kOneLine));
        return piece.text.size() < kPieceBytes;
      });
    }
    if (piece.has_more) return piece;
    const bool has_next = number < std::ssize(attempts);
    if (has_next && !is_one) {
      ++number;
      from = 1;
      piece.has_more = true;
    } else if (has_next || (status != JobStatus::queued && status != JobStatus::running)) {
      piece.text += fmt::format("event: end\ndata: {}\n\n", report::to_json(report::LogEnd{status}, kOneLine));
      piece.is_last = true;
    }
    return piece;
  });
}

Response events(Call& call) {
  const auto [forgotten, newest] = call.store.listings.feed_span();
  std::int64_t after = call.integer("after").value_or(newest);
  if (const std::string last = call.request.header("last-event-id");
      !last.empty() && !RE2::FullMatch(last, R"((\d{1,15}))", &after))
    return problem(400, "the Last-Event-ID is not one of this stream's");
  const bool is_lost = after < forgotten || after > newest;
  if (is_lost) after = newest;
  // With an id from the start, a client that loses the stream before any event still misses none.
  std::string opening = fmt::format("id: {}\nevent: {}\ndata: {{}}\n\n", after, is_lost ? "reset" : "open");
  auto edition = call.flag("changes") ? std::optional(call.store.listings.edition()) : std::nullopt;
  return stream_of([&hub = call.hub, only = call.integer("pipeline"), after, opening, edition]() mutable {
    const std::vector<store::FeedItem> items = store_of(hub).listings.feed(after, kEventsAtOnce);
    Piece piece{std::exchange(opening, {}), items.size() == kEventsAtOnce};
    if (edition) {
      const std::int64_t latest = store_of(hub).listings.edition();
      if (std::exchange(*edition, latest) != latest) piece.text += "event: change\ndata: {}\n\n";
    }
    for (const store::FeedItem& one : items) {
      after = one.id;
      if (only && only != one.pipeline) continue;
      piece.text += fmt::format("id: {}\nevent: {}\ndata: {}\n\n", one.id, one.job ? "job" : "pipeline",
                                report::to_json(report::StatusEvent{one}, kOneLine));
    }
    return piece;
  });
}

}  // namespace

std::vector<Route> log_routes() {
  const Parameter attempt = integer_in("attempt", "From 1; by default the last", 1);
  const Parameter rank = integer_in("rank", "Only this global rank's lines", 0, 1e9);
  const Parameter from = integer_in("from", "The first line, from 1", 1);
  const Parameter search{"search", Type::text, "Only the lines that hold this text, in either case"};
  return {
      Route("GET", "/api/v1/pipelines/{id}/jobs/{job}/log", Role::viewer, "A range of a job's log", log_page,
            {attempt,
             rank,
             from,
             integer_in("before", "The lines before this one, in place of `from`. Its pages go backwards", 1),
             search,
             integer_in("limit", "Lines a page; 1,000 by default", 1, kMostLines),
             {"cursor", Type::integer, "The last page's next_cursor"}}),
      Route("GET", "/api/v1/pipelines/{id}/jobs/{job}/log/count", Role::viewer,
            "How many lines of a job's log match, as far as one request scans", log_count,
            {attempt, rank, from, integer_in("before", "Only the lines before this one", 1), search}),
      Route("GET", "/api/v1/pipelines/{id}/jobs/{job}/log/live", Role::viewer,
            "A job's log until it ends. It resumes from Last-Event-ID", live_log, {attempt, rank, from},
            {.type = "text/event-stream"}),
      Route(
          "GET", "/api/v1/events", Role::viewer, "Each new status of a pipeline or job. It resumes from Last-Event-ID",
          events,
          {{"after", Type::integer, "An event's id; by default the latest"},
           {"pipeline", Type::integer, "Only this one's"},
           {"changes", Type::flag, "Also `change`, when a quarantine, bisection, issue or diagnosis may have changed"}},
          {.type = "text/event-stream"}),
  };
}

}  // namespace meshci::api
