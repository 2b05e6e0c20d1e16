#include "cli/flags.h"

namespace meshci::cli {
namespace {

std::string not_blank(const std::string& text) {
  return text.find_first_not_of(' ') == std::string::npos ? "it is empty" : "";
}

}  // namespace

void CommandLine::add_changepoints() {
  CLI::App& to =
      add("changepoints", changepoints, "Find the steps and drifts in a table of nightly numbers",
          "meshci changepoints history.csv\n\n"
          "One row a run, with a `time` column, one column a metric, and a `commit` column if you have one.\n"
          "It exits 0 if it read the file, whatever it found there.");
  to.add_option("FILE", arguments.files, "CSV, or - for standard input")->required()->expected(1);
  to.add_option("--decimal", arguments.decimal, "The decimal mark (default: what the file's numbers show)")
      ->check(CLI::IsMember({"point", "comma"}));
}

CLI::App& CommandLine::add_night(CLI::App& to) {
  to.add_option("ID", arguments.pipeline, "A pipeline's number, or `last` (default: the latest run that has ended)");
  add_branch(to, "Take the latest of this branch");
  return to;
}

void CommandLine::add_history() {
  CLI::App& to = add_night(add("report", morning, "Say what is new, fixed, regressed or flaky, and whose it is",
                               "meshci report --format markdown"));
  CLI::Option* format = to.add_option("--format", arguments.format, "(default: text)")
                            ->check(CLI::IsMember({"text", "markdown", "json", "junit", "html"}));
  to.add_flag_callback(
        "--html", [this] { arguments.format = "html"; }, "The dashboard for this pipeline, as one file: > night.html")
      ->excludes(format);
  to.get_option("ID")->check([](const std::string& word) {
    return word.ends_with(".html") ? "the page goes to standard output, so write --html > " + word : "";
  });
  to.add_option("--owner", arguments.owner, "Only what is theirs")->type_name("NAME");
  add_night(
      add("regressions", regressions, "List the changes in each job's metrics", "meshci regressions --branch main"))
      .add_flag("--all", arguments.all, "In the whole history, and not only the last 120 runs");
  add_job(add("history", history, "Print a job's metrics, run by run", "meshci history last fit_line --limit 60"))
      .add_option("--limit", arguments.limit, "How many runs (default: 20)")
      ->check(CLI::Range(1, 1'000'000));
  add_night(add("flaky", flaky, "List the jobs that both pass and fail at one commit", "meshci flaky"));
}

void CommandLine::add_band(CLI::App& to, const std::string& flag, std::optional<Band>& band, const char* unit,
                           const char* description) {
  const auto take = [&band, flag, unit](const std::string& text) {
    band = parse_band(text, unit);
    if (!band)
      throw CLI::ValidationError(flag,
                                 "write it as '1%', '0.5" + std::string(unit) + "', the two with a + between, or off");
  };
  to.add_option_function<std::string>(flag, take, description)->type_name("BAND");
}

void CommandLine::add_compare() {
  CompareArguments& asked = arguments.compare;
  Tolerance& tolerance = asked.tolerance;
  CLI::App& to = add("compare", compare, "Compare a run's steps with a golden curve",
                     "meshci compare run.jsonl golden.jsonl --steps 50 --loss '0.02 + 1%'");
  to.add_option("RUN", asked.run, "JSON Lines, or a log with step lines; - is standard input")->required();
  to.add_option("GOLDEN", asked.golden, "Likewise")->required();
  to.add_option("--steps", asked.steps, "How many the run was asked for (default: all of GOLDEN)")->check(above_zero);
  to.add_option("--step-pattern", arguments.step_patterns, "A form of step line, as in a project's step_patterns")
      ->type_name("RE2")
      ->allow_extra_args(false);
  to.add_option("--gpu-memory-gib", asked.gpu_memory_gib, "Warn if the peak is 80% of this or more")->check(above_zero);
  constexpr auto kProfiles = names_of(Profile{});
  to.add_option_function<std::string>(
        "--profile",
        [&](const std::string& name) { tolerance.profile = from_name<Profile>(name).value_or(Profile::usual); },
        "Of tolerances for the loss")
      ->check(CLI::IsMember(std::vector<std::string>(kProfiles.begin(), kProfiles.end())));
  to.add_option("--noise", asked.noise, "Take the tolerances from four or more runs of the job")->type_name("FILE");
  add_band(to, "--loss", tolerance.loss, "", "(default: 0.01 + 1%)");
  add_band(to, "--first-loss", tolerance.first_loss, "", "(default: as --loss)");
  add_band(to, "--grad-norm", tolerance.grad_norm, "", "Of its median (default: 0.001 + 20%)");
  add_band(to, "--memory", tolerance.memory, kMemoryUnit, "(default: 3%)");
  add_band(to, "--throughput", tolerance.throughput, kThroughputUnit, "(default: 7%)");
  to.add_option("--warmup-steps", tolerance.warmup_steps,
                "Left out of the throughput (default: a tenth, and 5 at least)")
      ->check(CLI::Range(0, 1'000'000'000));
}

CLI::App& CommandLine::add_group(const char* name, const char* description) {
  CLI::App& group = *app.add_subcommand(name, description)->require_subcommand(1)->footer("");
  add_common(group);
  return group;
}

void CommandLine::add_golden() {
  CLI::App& group = add_group("golden", "Take a run's numbers for the right ones");
  CLI::App& to =
      add_pipeline(add(group, "accept", accept_golden, "Write jobs' golden files from a run, or make it their baseline",
                       "meshci golden accept last fit_line --reason 'The new tokenizer moves the loss'"));
  to.add_option("JOB", arguments.request.jobs, "One or more names")->required();
  to.add_option("--reason", arguments.accept.why, "Why these numbers are right")->required()->check(not_blank);
  to.add_option("--by", arguments.accept.who, "Who says so (default: git's user.name)")->type_name("NAME");
  to.add_option("--file", arguments.accept.file, "Write this file of the tree, and not the job's own")
      ->type_name("PATH");
  to.add_flag("--force", arguments.accept.force, "Even if steps, columns or later edits of the file would be lost");
  add(group, "log", golden_log, "List who accepted what, and why", "meshci golden log");
}

void CommandLine::add_job_choice(CLI::App& to, const char* description) {
  operations::Request& request = arguments.request;
  to.add_option("--scope", request.scope, "The set of recipes (default: nightly)")->type_name("NAME");
  to.add_option("--job", request.jobs, description)->type_name("NAME")->allow_extra_args(false);
  add_project_file(to);
  to.add_option("--cluster", request.cluster, "Use only this cluster")->type_name("NAME");
}

void CommandLine::add_bisect() {
  operations::BisectRequest& asked = arguments.bisect;
  CLI::App& to =
      add("bisect", bisect, "Find the commit, or the value, that broke a job or moved a metric",
          "meshci bisect --job moe_ep8 --good v1.2 --bad HEAD --parallel 3\n\n"
          "If --bad is older than --good, it finds the fix. Your checkout is left alone. Run the same command again\n"
          "to carry on one that was stopped. It exits 1 if it could name no single culprit.");
  add_tree(to)->description("The project's root (default: .)");
  add_job_choice(to, "The job to follow");
  add_branch(to, "Whose last good run is meant (default: the one that is checked out)");
  auto* good = to.add_option("--good", asked.good, "Where it works (default: its last good run)")->type_name("REV");
  auto* bad = to.add_option("--bad", asked.bad, "Where it does not (default: HEAD)")->type_name("REV");
  auto* metric =
      to.add_option("--metric", asked.metric, "Follow this number, and not a failure: tps, peak_mem_gib, ...")
          ->type_name("NAME");
  to.add_option("--threshold", asked.threshold, "Between its good and bad values (default: halfway)")->needs(metric);
  auto* values = to.add_option("--values", asked.values, "Try these in place of commits, from the good to the bad")
                     ->delimiter(',')
                     ->allow_extra_args(false)
                     ->type_name("A,B,...")
                     ->excludes(good, bad);
  values->needs(to.add_option("--variable", asked.variable, "The job's variable that takes each")
                    ->type_name("NAME")
                    ->needs(values));
  to.add_option("--at", asked.at, "The commit at which to try them (default: HEAD)")->type_name("REV")->needs(values);
  to.add_flag("--todays-recipe", asked.todays_recipe,
              "Run the recipe as it is now at every commit (default: only if the older end lacks the job)");
  to.add_option("--parallel", arguments.parallel, "How many to run at once (default: 1)")
      ->check(CLI::Range(1, kMostParallel));
  to.add_option("--repeat", asked.limits.repeats,
                "Runs that it takes to be sure of one (default: by how flaky the job is)")
      ->check(CLI::Range(1, 100));
  to.add_option("--gpu-hours", asked.limits.gpu_hours, "Start no run that could take it past this budget")
      ->check(above_zero);
  to.add_flag("--fresh", asked.limits.fresh, "Use no stored result");
  to.add_option("--resume", arguments.bisection, "Carry on this bisection")
      ->type_name("ID")
      ->excludes("--job", "--good", "--bad", "--metric", "--values", "--todays-recipe");
  add("bisections", bisections, "List bisections, or show one", "meshci bisections 3")
      .add_option("ID", arguments.bisection, "A bisection's number");
}

void CommandLine::add_diff() {
  CLI::App& to =
      add("diff", diff, "Compare two pipelines or branches, or run a job at two revisions",
          "meshci diff main my-branch --job moe_ep8 --format markdown\n\nIt exits 1 if the second is worse.");
  to.add_option("BEFORE", arguments.before,
                "A pipeline's number, or a branch for its latest; with --job, a revision to run")
      ->required();
  to.add_option("AFTER", arguments.after, "Likewise")->required();
  to.add_option("--tree", arguments.request.tree, "The project's root (default: .)")->type_name("DIR");
  add_job_choice(to, "The jobs to run, or of two numbered pipelines to compare; a glob, and may be repeated");
  to.add_flag("--todays-recipe", arguments.bisect.todays_recipe,
              "Run the recipe as it is now at both revisions (default: only if neither has the job)")
      ->needs("--job");
  to.add_option("--format", arguments.format, "(default: text)")->check(CLI::IsMember({"text", "markdown"}));
}

void CommandLine::add_quarantines() {
  Quarantine& asked = arguments.quarantine;
  CLI::App& group = add_group("quarantine", "Keep one known failure of a job from turning pipelines red");
  CLI::App& to =
      add_job(add(group, "add", add_quarantine, "Cover the way in which a job failed in a pipeline",
                  "meshci quarantine add last moe_ep8 --reason 'DeepEP hangs' --link https://example.com/issues/12"));
  to.add_option("--reason", asked.reason, "Why it is put up with")->required()->check(not_blank);
  to.add_option("--link", asked.link, "Where its fix is tracked")->required()->check(not_blank);
  to.add_option("--owner", asked.owner, "Who answers for it (default: the recipe's owner)")->type_name("NAME");
  auto* days = to.add_option("--days", arguments.days, "Until it expires (default: 14)")->check(CLI::Range(1, 3650));
  to.add_option("--until", arguments.until, "Its last day")->type_name("YYYY-MM-DD")->excludes(days);
  to.add_option("--every", asked.every, "Try the job in one run of this many (default: 1)")->check(CLI::Range(1, 1000));
  add(group, "list", list_quarantines, "List them", "meshci quarantine list --all")
      .add_flag("--all", arguments.all, "Also those that have ended");
  add(group, "lift", lift_quarantine, "End one", "meshci quarantine lift 3")
      .add_option("ID", asked.id, "Its number")
      ->required();
}

}  // namespace meshci::cli
