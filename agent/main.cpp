#include <csignal>
#include <iostream>

#include <CLI/CLI.hpp>

#include "agent/node.h"

namespace {

int run(int argc, char** argv) {
  CLI::App app("Supervises the ranks of one node. meshci starts it; there is no need to run it by hand.", "ci-agent");
  app.set_version_flag("--version", "ci-agent " MESHCI_VERSION);
  app.require_subcommand(1);

  std::string directory;
  int node = 0;
  std::string master_addr;
  CLI::App* exec = app.add_subcommand("exec", "Run this node's part of an attempt");
  exec->add_option("directory", directory, "The attempt directory")->required();
  exec->add_option("--node", node, "This node's rank, from 0")->required()->check(CLI::NonNegativeNumber);
  exec->add_option("--master-addr", master_addr, "The address of node 0")->required();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then a failed write, like a full disk.
  std::signal(SIGCHLD, SIG_DFL);  // If it were inherited as ignored, exit statuses would be lost.
  return meshci::agent::run_node({directory}, node, master_addr) ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "ci-agent: " << error.what() << '\n';
    return 3;
  }
}
