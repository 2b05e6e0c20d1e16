#include "analysis/triage/incidents.h"

#include <algorithm>
#include <random>

#include <gtest/gtest.h>

#include "common/core/json.h"

namespace meshci::triage {
namespace {

// A night is a letter for each job: '.' passed, '-' was left out, '_' was skipped, 'a' failed with signature a, and 'A'
// passed on retry. A night with no '-' has the whole scope.
std::vector<JobOutcome> history_of(const std::vector<std::string>& nights) {
  std::vector<JobOutcome> history;
  for (std::int64_t night = 1; night <= std::ssize(nights); ++night) {
    for (std::int64_t job = 0; job < std::ssize(nights[night - 1]); ++job) {
      const char letter = nights[night - 1][job];
      if (letter == '-') continue;
      const std::string name = std::to_string(job);
      history.push_back({{.pipeline = night, .commit = std::to_string(night), .position = night},
                         "nightly",
                         nights[night - 1].find('-') == std::string::npos,
                         job,
                         {name, {}, "c"},
                         name,
                         "",
                         letter < '_',
                         {}});
      if (letter == '_') history.back().key.cluster.clear();
      if (std::isalpha(letter) != 0)
        history.back().failures.push_back({.signature = {static_cast<char>(std::tolower(letter))}, .gpu_hours = 2});
    }
  }
  return history;
}

// "a ongoing 2-3 after 1, 4 h"
std::string story_of(const std::vector<Incident>& incidents) {
  std::string text;
  for (const Incident& one : incidents) {
    text += one.signature + " " + std::string(name_of(one.status)) + " " + std::to_string(one.first.pipeline) + "-" +
            std::to_string(one.last.pipeline);
    if (one.last_good) text += " after " + std::to_string(one.last_good->pipeline);
    if (one.fixed) text += " by " + std::to_string(one.fixed->pipeline);
    text += ", " + std::to_string(static_cast<int>(one.gpu_hours_lost)) + " h; ";
  }
  return text;
}

TEST(Incidents, LastUntilEveryJobHasPassed) {
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{"..", "aa"}, "a new 2-2 after 1, 4 h; "},
      {{"aa", "a."}, "a ongoing 1-2, 6 h; "},
      {{"aa", "-."}, "a ongoing 1-1, 4 h; "},
      {{"aa", "-.", ".."}, "a fixed 1-1 by 3, 4 h; "},
      {{"a", "b"}, "b new 2-2, 2 h; a ongoing 1-1, 2 h; "},
      {{"a", ".", "a"}, "a new 3-3 after 2, 2 h; a fixed 1-1 by 2, 2 h; "},
      {{"a.", ".a"}, "a ongoing 1-2, 4 h; "},
      {{".a", ".-"}, "a ongoing 1-1, 2 h; "},
      {{".a", "."}, "a fixed 1-1 by 2, 2 h; "},
      {{".a", "._"}, "a ongoing 1-1, 2 h; "},
      {{".a", "._", ".."}, "a fixed 1-1 by 3, 2 h; "},
      {{"A"}, "a new 1-1, 2 h; "},
      {{"A", "."}, "a fixed 1-1 by 2, 2 h; "},
  };
  for (const auto& [nights, story] : cases)
    EXPECT_EQ(story_of(incidents_in(history_of(nights), std::ssize(nights))), story);
}

// "0 commits 1-2; 1 failing; "
std::string courses_of(const Incident& incident) {
  std::string text;
  for (const Recovery& one : incident.recoveries) {
    for (const std::string& job : one.jobs) text += job + " ";
    text += std::string(name_of(one.kind)) + " " + std::to_string(one.from.pipeline) + "-" +
            std::to_string(one.to.pipeline) + "; ";
  }
  for (const std::string& job : incident.failing) text += job + " failing; ";
  return incident.is_gone ? text + "gone" : text;
}

TEST(Incidents, SayHowEachJobLeftThem) {
  using Change = void (*)(std::vector<JobOutcome>&);
  struct Case {
    const char* name;
    std::vector<std::string> nights;
    const char* want;
    Change change = [](auto&) {};
  };
  const Case cases[] = {
      {"together", {"aa", ".."}, "0 1 commits 1-2; "},
      {"one of two", {"aa", ".a"}, "0 commits 1-2; 1 failing; "},
      {"one that fails again", {"aa", ".a", "aa"}, "0 failing; 1 failing; "},
      {"on retry", {"A", "."}, "0 same_commit 1-2; "},
      {"removed", {".a", "."}, "1 removed 1-2; gone"},
      {"fixed, and then removed", {"aa", ".a", "."}, "0 commits 1-2; 1 removed 2-3; "},
      {"at one commit", {"a", "."}, "0 same_commit 1-2; ", [](auto& all) { all[1].where.commit = "1"; }},
      {"uncommitted", {"a", "."}, "0 uncommitted 1-2; ", [](auto& all) { all[1].dirty = true; }},
      {"a lost node",
       {"a", "."},
       "0 infrastructure 1-2; ",
       [](auto& all) { all[0].failures[0].is_infrastructure = true; }},
      {"on another cluster", {"a", "."}, "0 commits 1-2; ", [](auto& all) { all[1].key.cluster = "d"; }},
      {"the cheapest first", {"aa", ".."}, "1 0 commits 1-2; ", [](auto& all) { all[0].planned_gpu_hours = 8; }},
  };
  for (const Case& one : cases) {
    std::vector<JobOutcome> history = history_of(one.nights);
    one.change(history);
    EXPECT_EQ(courses_of(incidents_in(history, std::ssize(one.nights)).at(0)), one.want) << one.name;
  }
}

TEST(Incidents, AreTheSameFromAStoredLedgerAsFromTheWholeHistory) {
  for (unsigned seed = 1; seed <= 50; ++seed) {
    std::mt19937 random(seed);
    std::vector<std::string> nights;
    Ledger ledger;
    for (std::int64_t now = 1; now <= 12; ++now) {
      for (char& letter : nights.emplace_back(3 + (random() % 2), '.')) letter = ".....aabA-_"[random() % 11];
      std::vector<JobOutcome> history = history_of(nights);
      std::vector<Incident> whole = incidents_in(history, now);
      std::erase_if(whole, [&](const Incident& one) { return one.fixed && one.fixed->pipeline < now; });
      std::erase_if(history, [&](const JobOutcome& job) { return job.where.pipeline < now; });
      const std::vector<Incident> short_cut = incidents_in(history, now, ledger);
      ASSERT_EQ(story_of(short_cut), story_of(whole)) << seed;
      ASSERT_TRUE(std::ranges::equal(short_cut, whole, {}, &Incident::jobs, &Incident::jobs)) << seed;
      ASSERT_TRUE(std::ranges::equal(short_cut, whole, {}, courses_of, courses_of)) << seed;
      ledger = decode<Ledger>(encode(ledger_after(history, now, ledger)));
    }
  }
}

TEST(Incidents, NameTheSettingsThatOnlyTheirFailingJobsHave) {
  const std::vector<Settings> settings = {{{"ep", "8"}, {"bf16", "on"}, {"lr", "1"}},
                                          {{"ep", "8"}, {"bf16", "on"}, {"lr", "2"}},
                                          {{"ep", "1"}, {"bf16", "on"}},
                                          {{"ep", "8"}}};
  const auto shared = [&](const std::string& night) {
    const auto history = history_of({night});
    Incident incident = incidents_in(history, 1).at(0);
    find_shared_settings(incident, history, [&](std::int64_t job) -> const Settings& { return settings[job]; });
    return incident.shared_settings;
  };
  EXPECT_EQ(shared("aa.b"), (Settings{{"ep", "8"}}));
  EXPECT_EQ(shared("aa.."), Settings());
  EXPECT_EQ(shared("a-.-"), Settings());
  EXPECT_EQ(shared("aa--"), Settings());
}

}  // namespace
}  // namespace meshci::triage
