#include "server/report/morning.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/core/words.h"
#include "server/report/diagnosis_text.h"
#include "server/report/document_codec.h"
#include "server/report/outline.h"
#include "server/report/phrases.h"

namespace meshci::report {
namespace {

// An owner's jobs in each section that has some. Those without an owner are under the empty name.
using Share = std::vector<std::pair<const Section*, std::vector<std::string>>>;

std::map<std::string, Share> by_owner(const Pipeline& pipeline, const std::vector<Section>& sections) {
  std::map<std::string, std::string> owners;
  for (const Job& job : pipeline.jobs) owners[job.plan.name] = job.plan.owner;
  std::map<std::string, Share> shares;
  for (const Section& section : sections) {
    std::map<std::string, std::set<std::string>> jobs;
    for (const Item& item : section.items) {
      for (const std::string& job : item.jobs) {
        if (item.jobs.size() == 1) jobs[item.owners.empty() ? "" : item.owners[0]].insert(job);
        if (item.jobs.size() > 1 && owners.contains(job)) jobs[owners[job]].insert(job);
      }
    }
    for (const auto& [owner, names] : jobs)
      shares[owner].emplace_back(&section, std::vector(names.begin(), names.end()));
  }
  return shares;
}

std::string share_text(const Share& share) {
  std::vector<std::string> parts;
  for (const auto& [section, jobs] : share) parts.push_back(fmt::format("{}: {}", section->heading, some_of(jobs)));
  return fmt::format("{}", fmt::join(parts, ". "));
}

std::string headline(const Morning& morning) {
  const Pipeline& pipeline = morning.pipeline;
  const Source& source = pipeline.source;
  return fmt::format("{} {}{}, {}{}", pipeline.project, scope_text(pipeline),
                     source.branch.empty() ? "" : " on " + source.branch, day_text(pipeline.created_at),
                     morning.owner ? ", for " + *morning.owner : "");
}

std::string verdict_text(const Morning& morning) {
  return morning.owner && morning.pipeline.jobs.empty() ? "no job" : words_of(morning.pipeline.status);
}

std::vector<std::string> unplaced_in(const Pipeline& pipeline) {
  std::set<std::string> recipes;
  for (const SkippedRecipe& one : pipeline.skipped) {
    if (one.is_unplaced) recipes.insert(one.recipe);
  }
  return {recipes.begin(), recipes.end()};
}

std::vector<std::string> summary_of(const Morning& morning, bool has_news) {
  const Pipeline& pipeline = morning.pipeline;
  const std::string where = milestone_text({pipeline.id, pipeline.source.commit});
  std::vector<std::string> lines = {
      fmt::format("In {}{}: {}.", where, pipeline.source.dirty && !pipeline.source.commit.empty() ? "+changes" : "",
                  pipeline.jobs.empty() ? "no job" : tally(pipeline)),
      fmt::format(
          "GPU-hours: {:.2f} used, {:.2f} of them lost to failures, and up to {:.2f} saved by not starting jobs.",
          pipeline.gpu_hours_used(), pipeline.gpu_hours_lost(), pipeline.gpu_hours_held_or_blocked())};
  if (morning.earlier_regressions > 0) {
    lines.push_back(fmt::format("Not yet undone: {}, which meshci regressions lists.",
                                counted(morning.earlier_regressions, "earlier regression")));
  }
  if (const auto recipes = unplaced_in(pipeline); !recipes.empty())
    lines.push_back(fmt::format("No cluster can take {}, and meshci plan says why.", some_of(recipes)));
  if (!has_news) lines.emplace_back(pipeline.ended() ? "Nothing has changed." : "Nothing has changed so far.");
  return lines;
}

std::string owners_text(const Item& item) { return item.owners.empty() ? "" : " (" + some_of(item.owners) + ")"; }

// One failure that stands for an incident.
struct IncidentExample {
  std::string job;
  int attempt = 1;
  JobStatus job_status = JobStatus::failed;
  std::optional<std::int64_t> covered_by;
  DiagnosisDocument diagnosis;
};

void fields(const IncidentExample& it, auto&& field) {
  MESHCI_FIELDS(it, job, attempt, job_status, covered_by, diagnosis);
}

// Of the jobs that the incident left broken, it takes the cheapest.
std::optional<IncidentExample> example_of(const Pipeline& pipeline, const std::string& signature) {
  const auto cost = [](const Job& job) { return std::pair(!job.broken(), job.plan.gpu_hours()); };
  const Job* chosen = nullptr;
  const Attempt* failure = nullptr;
  for (const Job& job : pipeline.jobs) {
    for (const Attempt& attempt : job.attempts) {
      if (!attempt.diagnosis || attempt.diagnosis->signature != signature) continue;
      if (chosen == nullptr || chosen == &job || cost(job) < cost(*chosen))
        std::tie(chosen, failure) = std::pair(&job, &attempt);
    }
  }
  if (chosen == nullptr) return std::nullopt;
  return IncidentExample{
      chosen->plan.name, failure->number, chosen->status, covering_quarantine(*chosen), {*failure->diagnosis}};
}

struct OpenIncident {
  MorningIncident entry;
  std::optional<IncidentExample> example;
};

void fields(const OpenIncident& it, auto&& field) {
  fields(it.entry, field);
  field("example", it.example);
}

std::vector<OpenIncident> with_examples(const std::vector<MorningIncident>& entries, const Pipeline& pipeline) {
  std::vector<OpenIncident> all;
  all.reserve(entries.size());
  for (const MorningIncident& entry : entries) all.push_back({entry, example_of(pipeline, entry.incident.signature)});
  return all;
}

struct GpuHours {
  double used = 0;
  double lost = 0;
  double held_or_blocked = 0;
};

void fields(const GpuHours& it, auto&& field) {
  MESHCI_FIELDS(it, used, lost);
  field("saved", it.held_or_blocked);
}

struct OwnerJobs {
  std::string owner;
  OtherFields<std::vector<std::string>> by_section;
};

void fields(const OwnerJobs& it, auto&& field) {
  field("owner", unless_empty(it.owner));
  field("", it.by_section);
}

std::vector<OwnerJobs> jobs_by_owner(const Morning& morning) {
  const std::vector<Section> sections = outline_of(morning, {});
  std::vector<OwnerJobs> all;
  for (const auto& [owner, share] : by_owner(morning.pipeline, sections)) {
    OwnerJobs& entry = all.emplace_back(OwnerJobs{owner});
    for (const auto& [section, jobs] : share) entry.by_section.members.emplace_back(section->key, jobs);
  }
  return all;
}

}  // namespace

std::string morning_text(const Morning& morning, const Invocation& invocation, Style style) {
  const Pipeline& pipeline = morning.pipeline;
  const std::vector<Section> sections = outline_of(morning, invocation);
  std::string text = fmt::format("{}: {}\n", style.paint(Tone::strong, headline(morning)),
                                 style.paint(tone_of(pipeline.status), verdict_text(morning)));
  for (const std::string& line : summary_of(morning, !sections.empty())) text += style.paint(Tone::plain, line) + "\n";
  for (const Section& section : sections) {
    text += "\n" + style.paint(section.tone, fmt::format("{} ({})", section.heading, section.items.size())) + "\n";
    for (const Item& item : section.items) {
      Labelled lines(style);
      for (const Detail& detail : item.details) lines.add(detail.label, with_link(detail.text, detail.link));
      text += style.paint(Tone::strong, some_of(item.jobs)) +
              style.paint(Tone::plain, owners_text(item) + ": " + item.title) + "\n" + lines.text();
    }
  }
  if (sections.empty()) return text;
  text += "\n" + style.paint(Tone::strong, "By owner") + "\n";
  for (const auto& [owner, share] : by_owner(pipeline, sections)) {
    text +=
        style.paint(Tone::plain, fmt::format("{:11} {}", owner.empty() ? "nobody" : owner, share_text(share))) + "\n";
  }
  return text;
}

std::string morning_markdown(const Morning& morning, const Invocation& invocation) {
  const Pipeline& pipeline = morning.pipeline;
  const std::vector<Section> sections = outline_of(morning, invocation);
  std::string text = fmt::format("## {}: {}\n", markdown_text(headline(morning)), verdict_text(morning));
  for (const std::string& line : summary_of(morning, !sections.empty())) text += "\n" + markdown_text(line) + "\n";
  for (const Section& section : sections) {
    text += fmt::format("\n### {} ({})\n\n", section.heading, section.items.size());
    for (const Item& item : section.items) {
      text += fmt::format("- {}{}\n", markdown_code(some_of(item.jobs)),
                          markdown_text(owners_text(item) + ": " + item.title));
      for (const Detail& detail : item.details)
        text += fmt::format("  - {}: {}\n", detail.label, detail_markdown(detail));
    }
  }
  if (sections.empty()) return text;
  text += "\n### By owner\n\n| Owner | Jobs |\n|---|---|\n";
  for (const auto& [owner, share] : by_owner(pipeline, sections)) {
    text +=
        fmt::format("| {} | {} |\n", markdown_text(owner.empty() ? "nobody" : owner), markdown_text(share_text(share)));
  }
  return text;
}

void fields(const ReportDocument& it, auto&& field) {
  const Morning& morning = it.morning;
  const Pipeline& pipeline = morning.pipeline;
  const Milestone where{pipeline.id, pipeline.source.commit, pipeline.created_at};
  fields(where, field);
  MESHCI_FIELDS(pipeline, status, project, scope);
  field("branch", pipeline.source.branch);
  field("owner", morning.owner);
  field("tally", tally_of(pipeline.jobs));
  field("unplaced", unplaced_in(pipeline));
  field("gpu_hours",
        GpuHours{pipeline.gpu_hours_used(), pipeline.gpu_hours_lost(), pipeline.gpu_hours_held_or_blocked()});
  field("new", with_examples(morning.is_new, pipeline));
  field("still_failing", with_examples(morning.still_failing, pipeline));
  MESHCI_FIELDS(morning, fixed, blocked, regressed, improved, suspect, drifting, earlier_regressions, differing,
                low_headroom, flaky, ready_to_enable, expiring);
  field("owners", jobs_by_owner(morning));
}

MESHCI_API_DOCUMENT(ReportDocument);

}  // namespace meshci::report
