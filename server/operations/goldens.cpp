#include <algorithm>

#include <fmt/core.h>

#include "analysis/regression/golden.h"
#include "common/core/text.h"
#include "common/logs/curve.h"
#include "common/platform/tree.h"
#include "server/operations/request.h"

namespace meshci::operations {
namespace {

constexpr std::size_t kMostGoldenBytes = 64 << 20;
constexpr const char* kMakeOne = "check its path; if it is new, run the job, and `meshci golden accept` writes it";

void warn(PlannedJob& job, std::string message, std::string fix) {
  const int line = job.work.expectation.golden_line;
  job.problems.push_back({ProblemCode::golden_unfit, Severity::warning, std::move(message),
                          line > 0 ? line : job.ci_line, std::move(fix)});
}

// {gpu} is the cluster's name or one of its tags, whichever first names a file.
std::optional<std::string> find_golden(PlannedJob& job, const platform::Path& tree, const Cluster& cluster) {
  const std::string pattern = replace_all(job.work.expectation.golden, "{job}", job.name);
  std::vector<std::string> words = cluster.tags;
  words.insert(words.begin(), cluster.name);
  for (const std::string& word : words) {
    std::error_code ignored;
    if (std::string path = replace_all(pattern, "{gpu}", word); exists(symlink_status(tree / path, ignored)))
      return path;
  }
  if (job.work.expectation.golden_line > 0) return replace_all(pattern, "{gpu}", cluster.name);
  if (!cluster.tags.empty()) return std::nullopt;
  // No GPU's name has an underscore. A file that would need one is of a recipe whose name begins with this one's.
  std::vector<std::string> others = platform::glob(tree, replace_all(pattern, "{gpu}", "[a-z]*[0-9]0"));
  std::erase_if(others, [&](const std::string& path) {
    return std::ranges::count(path, '_') > std::ranges::count(pattern, '_');
  });
  if (!others.empty()) {
    warn(job, fmt::format("{} is not used, since nothing says which GPU cluster {} has", others.front(), cluster.name),
         "give the cluster its GPU's name as a tag, such as `tags: [h100]`");
  }
  return std::nullopt;
}

void read_golden(PlannedJob& job, const platform::Path& tree, const std::string& path) {
  job.golden = path;
  job.inputs.insert(path);
  auto text = platform::read_input(tree / path, kMostGoldenBytes);
  if (text && logs::is_named_compressed(path)) text = logs::read_curve_bytes(tree / path);
  if (!text) return warn(job, fmt::format("golden file {}: {}", path, text.error().message), kMakeOne);
  job.work.expectation.golden_text = text->empty() ? "\n" : *text;  // Empty stands for no file.
  const auto curves = logs::StepReader::with(job.work.step_patterns).and_then([&](const logs::StepReader& reader) {
    return logs::parse_curves(*text, path, logs::CurveOf::golden, false, reader);
  });
  if (!curves) {
    const InputError& error = curves.error();
    return warn(job, fmt::format("{}:{}: {}", path, error.line, error.message), error.fix);
  }
  for (const Curve& curve : *curves) {
    if (const auto fault = regression::check_golden(curve))
      return warn(job, fmt::format("{}: {}", path, fault->message), kMakeOne);
  }
}

}  // namespace

void read_goldens(Plan& plan, const recipes::Project& project) {
  for (PlannedJob& job : plan.jobs) {
    if (job.work.expectation.golden.empty()) continue;
    const auto cluster = std::ranges::find(project.clusters, job.cluster, &Cluster::name);
    if (const auto path = find_golden(job, project.tree, *cluster)) read_golden(job, project.tree, *path);
  }
}

}  // namespace meshci::operations
