#pragma once

// The flags that several commands take.

#include "cli/command.h"
#include "server/operations/request.h"

namespace meshci::cli {

// Checks of a flag's value. Each returns what is wrong with it, or nothing.
std::string above_zero(const std::string& text);
std::string not_blank(const std::string& text);

template <class Enum>
CLI::Validator one_of() {
  constexpr auto kNames = names_of(Enum{});
  return CLI::IsMember(std::vector<std::string>(kNames.begin(), kNames.end()));
}

// For a command whose --format has forms that are not JSON.
Result<void> check_format(const Options& options, const std::string& format);

// A flag that takes one value each time that it is given.
void add_repeated(CLI::App& to, const char* flag, std::vector<std::string>& values, const char* type,
                  const char* description);

void add_pipeline(CLI::App& to, std::string& pipeline);
void add_limit(CLI::App& to, int& limit, const char* description = "How many (default: 20)");
void add_step_patterns(CLI::App& to, std::vector<std::string>& patterns);
void add_served_project(CLI::App& to, std::string& project);

// A command about a project's tree.
struct TreeCommand : Command {
  operations::Request request{.tree = ".", .scope = "nightly"};

  CLI::Option* add_tree(CLI::App& to, const char* description = "The project's root (default: .)");
  void add_scope(CLI::App& to);
  void add_project_file(CLI::App& to);
  void add_cluster(CLI::App& to, const char* description = "Use only this cluster");
  // All that `plan` and `run` share, which says which jobs are meant.
  void add_selection(CLI::App& to);
};

// With --server, these stand in for the tree.
struct ServedRevision {
  std::string project;
  std::string ref;

  void add_flags(CLI::App& to);
};

// A command about one job of a stored pipeline.
struct JobCommand : Command {
  std::string pipeline;
  std::string job;

  void add_flags(CLI::App& to) override;
  std::string job_path() const;  // In the API.
};

}  // namespace meshci::cli
