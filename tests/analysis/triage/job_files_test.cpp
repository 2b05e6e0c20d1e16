#include "analysis/triage/job_files.h"

#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "tests/analysis/triage/sample_logs.h"

namespace meshci::triage {
namespace {

std::string jobs_text(const std::vector<std::string>& paths) {
  std::vector<std::string> jobs;
  for (const JobFiles& job : jobs_among(paths)) {
    std::vector<std::string> files;
    std::ranges::transform(job, std::back_inserter(files), &JobFile::path);
    jobs.push_back(fmt::format("{}", fmt::join(files, " ")));
  }
  return fmt::format("{}", fmt::join(jobs, " | "));
}

TEST(JobFiles, AreToldByTheirNames) {
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{"a-1.err", "a-2.out", "a-1.out"}, "a-1.out a-1.err | a-2.out"},
      {{"a.e7", "a.o7.gz", "a.e8"}, "a.o7.gz a.e7 | a.e8"},
      {{"error_7.txt", "output_7.txt"}, "output_7.txt error_7.txt"},
      {{"err/7.log", "out/7.log", "out/8.log"}, "out/7.log err/7.log | out/8.log"},
      {{"a.err", "a.log"}, "a.log a.err"},
      {{"a.err", "a.log", "a.out"}, "a.out a.err | a.log"},
      {{"a.log", "a.out", "x/a.err", "-"}, "a.log | a.out | x/a.err | -"},
      {{"a.out", "a.out"}, "a.out | a.out"},
      {{"slurm-7_0.out", "slurm-7_1.out"}, "slurm-7_0.out | slurm-7_1.out"},
      {{"7_1_log.err", "7_0_log.out", "8_2_0_log.out", "8_3_0_log.out"},
       "7_0_log.out 7_1_log.err | 8_2_0_log.out | 8_3_0_log.out"},
      {{"rank10.log", "rank9.log", "b/rank0.log"}, "rank9.log rank10.log | b/rank0.log"},
      {{"lora_rank8.log", "lora_rank8.err", "lora_rank16.log"}, "lora_rank8.log lora_rank8.err | lora_rank16.log"},
      {{"1/rank.1/stderr", "1/rank.0/stdout"}, "1/rank.0/stdout 1/rank.1/stderr"},
      {{"none_aaaaaaaa/attempt_0/0/stderr.log", "none_aaaaaaaa/attempt_1/0/stderr.log",
        "none_bbbbbbbb/attempt_0/0/stderr.log"},
       "none_aaaaaaaa/attempt_1/0/stderr.log | none_bbbbbbbb/attempt_0/0/stderr.log"},
      {{"7_aaaaaaaa/attempt_0/0/stderr.log", "7_bbbbbbbb/attempt_0/0/stderr.log"},
       "7_aaaaaaaa/attempt_0/0/stderr.log 7_bbbbbbbb/attempt_0/0/stderr.log"},
      {{"s/dashboard.log", "s/raylet.out", "s/worker-0123abcd-01000000-5.err", "s/mine.log"},
       "s/raylet.out s/worker-0123abcd-01000000-5.err | s/mine.log"},
  };
  for (const auto& [paths, jobs] : cases) EXPECT_EQ(jobs_text(paths), jobs);
}

using Files = std::map<std::string, std::string>;

// Returns the diagnosis, and the file that holds its cause.
std::pair<Diagnosis, std::string> diagnosis_of_job(const Files& files) {
  std::vector<std::string> names;
  std::ranges::transform(files, std::back_inserter(names), &Files::value_type::first);
  const JobFiles job = as_one_job(names);
  std::vector<Origin> writers;
  std::ranges::transform(job, std::back_inserter(writers), &JobFile::writer);
  std::ranges::transform(job, names.begin(), &JobFile::path);
  JobDiagnoser diagnoser(writers, RuleBook::built_in());
  for (const std::string& name : names) diagnoser.add(source_of(files.at(name)));
  const auto found = std::move(diagnoser).finish(names).value();
  return {found.diagnosis, names.at(found.file)};
}

TEST(JobFiles, GiveOneDiagnosis) {
  const std::string timeout = "Watchdog caught collective operation timeout: WorkNCCL(SeqNum=3, OpType=ALLREDUCE)\n";
  const std::string lost_peer = uncaught("RuntimeError: Connection closed by peer [10.0.0.1]:4000");
  const std::string no_memory = caught("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 1.00 GiB");
  const std::string wrapper = uncaught("RuntimeError: Engine core initialization failed.");
  const std::string limit = "error: *** JOB 7 ON n0 CANCELLED AT 03:00 DUE TO TIME LIMIT ***\n";
  const auto torchrun = [](int local) { return fmt::format("run/attempt_0/{}/stderr.log", local); };
  const struct {
    const char* name;
    Files files;
    Category category;
    std::vector<int> ranks;
    std::string file;
  } cases[] = {
      {"the cause is on standard output", {{"a.out", no_memory}, {"a.err", wrapper}}, Category::cuda_oom, {}, "a.out"},
      {"steps do not hide an error", {{"a.out", steps(1, 40)}, {"a.err", no_memory}}, Category::cuda_oom, {}, "a.err"},
      {"NaN until the limit", {{"a.out", steps(1, 9, "nan")}, {"a.err", limit}}, Category::numerics, {}, "a.out"},
      {"a handled error",
       {{"a.out", steps(1, 3) + "Training finished\n"}, {"a.err", caught("KeyError: 1")}},
       Category::none,
       {},
       "a.out"},
      {"a script says done", {{"a.out", "Job finished\n"}, {"a.err", lost_peer}}, Category::network, {}, "a.err"},
      {"the last rank is silent",
       {{torchrun(0), timeout}, {torchrun(1), timeout}, {torchrun(2), ""}},
       Category::watchdog_timeout,
       {2},
       torchrun(0)},
      {"one rank fails, and the others' steps run on",
       {{"rank0.log", steps(1, 30) + timeout}, {"rank1.log", uncaught("KeyError: 1")}, {"rank2.log", lost_peer}},
       Category::code_error,
       {1},
       "rank1.log"},
      {"submitit's tasks",
       {{"7_0_log.err", lost_peer + limit}, {"7_1_log.err", lost_peer}, {"7_2_log.err", no_memory}},
       Category::cuda_oom,
       {2},
       "7_2_log.err"},
      {"a later node's folder",
       {{torchrun(0), on_rank(8, lost_peer)}, {torchrun(1), uncaught("KeyError: 1")}},
       Category::code_error,
       {},
       torchrun(1)},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    const auto [diagnosis, file] = diagnosis_of_job(c.files);
    EXPECT_EQ(name_of(diagnosis.category), name_of(c.category)) << diagnosis.summary;
    EXPECT_EQ(std::pair(diagnosis.ranks, file), std::pair(c.ranks, c.file));
  }
  const Diagnosis late = diagnosis_of_job({{"a.out", steps(1, 5)}, {"a.err", "\n" + limit}}).first;
  EXPECT_EQ(late.evidence.at(0).text, "(in a.out) Epoch 1 iter 5 loss=2.5");
  EXPECT_EQ(std::pair(late.evidence.at(0).line, late.evidence.at(1).line),
            (std::pair<std::int64_t, std::int64_t>(5, 2)));
}

}  // namespace
}  // namespace meshci::triage
