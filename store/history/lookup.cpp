#include "store/history/lookup.h"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "common/core/text.h"
#include "common/platform/tree.h"
#include "recipes/fields.h"

namespace meshci::history {
namespace {

InputError no_night_on(const std::string& branch) {
  return {.message = fmt::format("no pipeline has ended on a branch '{}'", branch),
          .fix = "`meshci list --json` gives each one's branch"};
}

// A night of the line's scope is preferred to one of another.
std::optional<std::int64_t> night_on(const store::Store& store, const store::Line& line, OtherProjects others) {
  if (const auto id = store.timeline.latest_night(line)) return id;
  if (const auto id = store.timeline.latest_night({line.branch, line.project})) return id;
  if (others == OtherProjects::left_out) return std::nullopt;
  return night_on(store, {line.branch, std::nullopt, line.scope}, OtherProjects::left_out);
}

Result<std::int64_t> night_dated(const store::Store& store, const std::string& date, Time start,
                                 const store::Line& line, OtherProjects others) {
  const auto latest = night_on(store, line, others);
  if (!latest) return find_pipeline(store, "night", line);
  const PipelineHeader like = store.pipelines.header(*latest).value();
  if (const auto id = store.timeline.night_of_day(like, start)) return *id;
  return fail({.message = fmt::format("no night of {} {} on '{}' began on {}", like.project, like.scope,
                                      like.source.branch, date),
               .fix = "`meshci list` gives each pipeline's day, in UTC"});
}

// Git takes no fewer than four digits either.
bool may_be_a_hash(const std::string& word) {
  return word.size() >= 4 && word.find_first_not_of("0123456789abcdefABCDEF") == std::string::npos;
}

Result<std::int64_t> night_at_commit(const store::Store& store, const std::string& hash, const store::Line& line,
                                     OtherProjects others) {
  std::vector<Milestone> found = store.timeline.nights_at(lower_case(hash), line);
  if (found.empty() && others == OtherProjects::searched)
    found = store.timeline.nights_at(lower_case(hash), {line.branch, std::nullopt, line.scope});
  if (found.size() == 1) return found.front().pipeline;
  if (found.empty()) {
    return fail({.message = fmt::format("no night has ended at a commit or on a branch '{}'", hash),
                 .fix = "`meshci diff` with --job runs a job at any two revisions"});
  }
  return fail({.message = fmt::format("{} commits begin with '{}'", found.size(), hash), .fix = "give more digits"});
}

Result<std::int64_t> find_end(const store::Store& store, const std::string& word, const store::Line& line,
                              OtherProjects others, std::chrono::minutes utc_offset) {
  auto id = find_pipeline(store, word, line);
  if (id && names_a_pipeline(word)) return id;
  if (const auto night = night_on(store, {word, line.project, line.scope}, others)) return *night;
  if (id || names_a_pipeline(word)) return id;
  if (const auto day = day_in(word)) return night_dated(store, word, *day - utc_offset, line, others);
  if (may_be_a_hash(word)) return night_at_commit(store, word, line, others);
  return fail({.message = no_night_on(word).message,
               .fix = "give a pipeline's number, a branch, a date such as 2026-03-01 or a commit's hash; or two "
                      "revisions with --job to run on both"});
}

// An exact name is never a pattern.
std::set<std::string> matches_of(const std::string& pattern, const std::set<std::string>& names) {
  if (names.contains(pattern)) return {pattern};
  std::set<std::string> matched;
  std::ranges::copy_if(names, std::inserter(matched, matched.end()),
                       [&](const std::string& name) { return platform::matches(pattern, name); });
  return matched;
}

constexpr const char* kBetweenNames = ", \t\n";

// The longest run of a list's first words that names a job, or else its first word.
std::string first_pattern_in(const std::string& list, const std::set<std::string>& names) {
  constexpr int kMostWords = 16;
  std::size_t end = list.find_first_of(kBetweenNames);
  std::string first = list.substr(0, end);
  for (int words = 1; words < kMostWords && end != std::string::npos; ++words) {
    end = list.find_first_of(kBetweenNames, end + 1);
    if (!matches_of(list.substr(0, end), names).empty()) first = list.substr(0, end);
  }
  return first;
}

}  // namespace

Result<std::int64_t> find_pipeline(const store::Store& store, const std::string& word, const store::Line& line) {
  if (word == "last" || word == "night" || word == "newest") {
    auto id = word == "newest" ? store.timeline.latest_run(line) : std::nullopt;
    if (!id) id = word == "night" ? store.timeline.latest_night(line) : store.timeline.last_pipeline();
    if (id) return *id;
    if (word == "night" && line.branch) return fail(no_night_on(*line.branch));
    return fail({.message = word == "night" ? "no night has ended yet" : "there is no pipeline yet",
                 .fix = "`meshci run` starts one"});
  }
  std::int64_t id = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), id);
  if (error != std::errc{} || end != word.data() + word.size()) {
    return fail({.message = fmt::format("'{}' is not a pipeline's number", word),
                 .fix = "give a number from `meshci list`, or `last`, `night` or `newest`"});
  }
  if (store.pipelines.header(id)) return id;
  return fail({.message = fmt::format("there is no pipeline {}", id), .fix = "`meshci list` shows them"});
}

Result<Job> find_job(const Pipeline& pipeline, const std::string& name) {
  std::set<std::string> names;
  for (const Job& job : pipeline.jobs) {
    if (job.plan.name == name) return job;
    names.insert(job.plan.name);
  }
  const auto likely = recipes::nearest(name, names);
  return fail({.message = fmt::format("pipeline {} has no job '{}'", pipeline.id, name),
               .fix = likely ? fmt::format("did you mean {}?", *likely)
                             : fmt::format("`meshci show {}` lists its jobs", pipeline.id)});
}

Result<Bisection> find_bisection(const store::Store& store, std::int64_t id) {
  std::vector<Bisection> all = store.bisections.all();
  const auto found = std::ranges::find(all, id, &Bisection::id);
  if (found != all.end()) return std::move(*found);
  return fail({.message = fmt::format("there is no bisection {}", id), .fix = "`meshci bisections` lists them"});
}

std::vector<std::string> patterns_in(const std::vector<std::string>& lists, const std::set<std::string>& names) {
  const auto is_matched = [&](const std::string& pattern) { return !matches_of(pattern, names).empty(); };
  std::vector<std::string> all;
  for (const std::string& list : lists) {
    std::vector<std::string> listed;
    std::size_t start = is_matched(list) ? std::string::npos : list.find_first_not_of(kBetweenNames);
    while (start != std::string::npos) {
      listed.push_back(first_pattern_in(list.substr(start), names));
      start = list.find_first_not_of(kBetweenNames, start + listed.back().size());
    }
    if (std::ranges::none_of(listed, is_matched)) listed = {list};
    all.insert(all.end(), listed.begin(), listed.end());
  }
  return all;
}

std::set<std::string> names_matching(const std::set<std::string>& names, const std::vector<std::string>& lists) {
  std::set<std::string> matched;
  for (const std::string& list : lists) {
    std::set<std::string> listed;
    const bool is_whole = std::ranges::all_of(patterns_in({list}, names), [&](const std::string& pattern) {
      const std::set<std::string> some = matches_of(pattern, names);
      listed.insert(some.begin(), some.end());
      return !some.empty();
    });
    if (is_whole) matched.merge(listed);
  }
  return matched;
}

std::optional<Time> day_in(const std::string& word) { return parse_iso8601(word + "T00:00:00.000Z"); }

// git shortens no hash to fewer than seven digits by itself.
bool names_a_pipeline(const std::string& word) {
  return word == "last" ||
         (word.size() < 7 && !word.empty() && word.find_first_not_of("0123456789") == std::string::npos);
}

Result<std::pair<Pipeline, Pipeline>> find_pair(const store::Store& store, const std::string& before,
                                                const std::string& after, const store::Line& line, OtherProjects others,
                                                UtcOffsets offsets) {
  const auto newer_id = find_end(store, after, line, others, offsets.after);
  if (!newer_id) return fail(newer_id.error());
  Pipeline newer = store.pipelines.find(*newer_id).value();
  store::Line older_line{line.branch, newer.project, newer.scope};
  if (!line.branch && day_in(before) && newer.source.purpose == Purpose::regular)
    older_line.branch = newer.source.branch;
  const auto older_id = find_end(store, before, older_line, others, offsets.before);
  if (!older_id) return fail(older_id.error());
  return std::pair(store.pipelines.find(*older_id).value(), std::move(newer));
}

}  // namespace meshci::history
