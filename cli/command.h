#pragma once

// A command is a class: its arguments, the flags that fill them, what it does here, and what it asks of a service.

#include <memory>
#include <span>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "common/core/error.h"

namespace meshci::cli {

// The flags that every command takes.
struct Options {
  std::string program;  // As the user called it.
  std::string state;
  std::string server;
  bool json = false;
};

enum class ExitCode { all_is_well = 0, something_is_wrong = 1, some_input_is_bad = 2 };

inline ExitCode well_if(bool is_well) { return is_well ? ExitCode::all_is_well : ExitCode::something_is_wrong; }

class Client;

struct Command {
  virtual ~Command() = default;

  virtual void add_flags(CLI::App& /*to*/) {}
  virtual Result<ExitCode> run(const Options& options) const = 0;
  // With --server.
  virtual Result<ExitCode> ask(Client& /*client*/) const {
    return fail(
        {.message = "this command works on the files of the machine that it runs on", .fix = "leave out --server"});
  }
};

struct CommandEntry {
  const char* name;                  // Such as "show", or "token list" after the entry of its group.
  std::shared_ptr<Command> command;  // Null for a group.
  const char* description;
  const char* example = "";  // Its first line can be pasted. More help may follow.
};

// One file each.
std::vector<CommandEntry> project_commands();
std::vector<CommandEntry> run_commands();
std::vector<CommandEntry> inspect_commands();
std::vector<CommandEntry> log_commands();
std::vector<CommandEntry> node_commands();
std::vector<CommandEntry> triage_commands();
std::vector<CommandEntry> history_commands();
std::vector<CommandEntry> changepoint_commands();
std::vector<CommandEntry> golden_commands();
std::vector<CommandEntry> bisect_commands();
std::vector<CommandEntry> diff_commands();
std::vector<CommandEntry> quarantine_commands();
std::vector<CommandEntry> serve_commands();
std::vector<CommandEntry> demo_commands();
std::vector<CommandEntry> admin_commands();
std::vector<CommandEntry> state_commands();

// Runs the command that the words name, or prints the help or the version.
Result<ExitCode> dispatch(std::span<char*> words);

}  // namespace meshci::cli
