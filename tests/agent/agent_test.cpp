#include <fcntl.h>

#include <list>
#include <set>

#include <gtest/gtest.h>

#include "agent/observation/flight_recorder.h"
#include "agent/output/output_stream.h"
#include "agent/output/spool_writer.h"
#include "agent/ranks/launcher.h"
#include "agent/ranks/node.h"
#include "agent/ranks/slurm_tasks.h"

namespace meshci::agent {
namespace {

using namespace std::chrono_literals;
using Texts = std::vector<std::string>;

TEST(ExpandConfig, GivesThePathAsOneWordHoweverItIsQuoted) {
  const std::string path = "/a b/'$(x)\"*";
  for (const char* word : {"{config}", "\"{config}\"", "'{config}'"}) {
    const std::string command = expand_config(std::string("# it's\nprintf '%s|' \\' ") + word + " ${config}");
    EXPECT_EQ(platform::output_of({"env", "MESHCI_CONFIG=" + path, "config=own", "sh", "-c", command}, 30s),
              "'|" + path + "|own|")
        << word;
  }
}

TEST(Launcher, GivesSharedGpusOnceAndKeepsNcclFromRefusingThem) {
  Launch launch{.nodes = 2, .ranks_per_node = 2, .gpus = {{"0", "1"}, {"2", "3"}}};
  Variables variables = processes_for(launch, 1, {}).at(1).command.variables.value();
  EXPECT_EQ(variables["CUDA_VISIBLE_DEVICES"], "2,3");
  EXPECT_FALSE(variables.contains("NCCL_HOSTID"));
  EXPECT_EQ(variables["MESHCI_PROBE_SHARE_GPUS"], "0");

  launch.gpus = {{"0", "0"}, {"0", "0"}};
  variables = processes_for(launch, 1, {}).at(1).command.variables.value();
  EXPECT_EQ(variables["CUDA_VISIBLE_DEVICES"], "0");
  EXPECT_EQ(variables["NCCL_HOSTID"], "meshci-rank-3");
  EXPECT_EQ(variables["MESHCI_PROBE_SHARE_GPUS"], "1");
}

TEST(Launcher, TellsEachProcessWhatSrunWould) {
  const Variables agents = {{"SLURM_PROCID", "1"}, {"SLURM_LOCALID", "0"},         {"SLURM_NODEID", "1"},
                            {"SLURM_NTASKS", "2"}, {"SLURM_NTASKS_PER_NODE", "1"}, {"SLURM_TASKS_PER_NODE", "1(x2)"},
                            {"SLURM_GTIDS", "1"},  {"SLURM_CPUS_PER_TASK", "12"},  {"PMI_SIZE", "2"},
                            {"WORLD_SIZE", "2"}};
  const auto seen_by_last = [&](Launcher launcher, const Variables& own) {
    Launch launch{.launcher = launcher, .nodes = 2, .ranks_per_node = 3, .variables = own};
    describe_ranks_as_tasks(launch, 1, launch.variables);
    Variables seen = processes_for(launch, 1, {}).back().command.variables.value();
    std::erase_if(seen, [&](const auto& entry) { return !agents.contains(entry.first); });
    return seen;
  };
  EXPECT_EQ(seen_by_last(Launcher::ranks, agents), (Variables{{"SLURM_PROCID", "5"},
                                                              {"SLURM_LOCALID", "2"},
                                                              {"SLURM_NODEID", "1"},
                                                              {"SLURM_NTASKS", "6"},
                                                              {"SLURM_NTASKS_PER_NODE", "3"},
                                                              {"SLURM_TASKS_PER_NODE", "3(x2)"},
                                                              {"SLURM_GTIDS", "3,4,5"},
                                                              {"SLURM_CPUS_PER_TASK", "4"},
                                                              {"WORLD_SIZE", "6"}}));
  EXPECT_EQ(seen_by_last(Launcher::torchrun, agents), (Variables{{"SLURM_NODEID", "1"}, {"SLURM_CPUS_PER_TASK", "4"}}));
  Variables for_node = agents;
  for_node.erase("WORLD_SIZE");
  EXPECT_EQ(seen_by_last(Launcher::node, agents), for_node);
  EXPECT_EQ(seen_by_last(Launcher::ranks, {}), (Variables{{"WORLD_SIZE", "6"}}));
}

TEST(FlightRecorder, IsTurnedOnUnlessTheJobChooses) {
  const auto settings = [](Variables variables) {
    variables["TORCH_FR_DUMP_TEMP_FILE"] = "own";
    FlightRecorder({}, 1).prepare(variables);
    return Texts{variables["TORCH_NCCL_TRACE_BUFFER_SIZE"], variables["TORCH_FR_BUFFER_SIZE"],
                 variables["TORCH_NCCL_DUMP_ON_TIMEOUT"]};
  };
  EXPECT_EQ(settings({}), (Texts{"2000", "", "1"}));
  EXPECT_EQ(settings({{"TORCH_FR_BUFFER_SIZE", "50"}}), (Texts{"50", "50", "1"}));
  EXPECT_EQ(settings({{"TORCH_NCCL_TRACE_BUFFER_SIZE", "0"}, {"TORCH_NCCL_DUMP_ON_TIMEOUT", "0"}}),
            (Texts{"0", "", "0"}));
}

TEST(OutputStream, PassesOnlyWholeLines) {
  OutputStream stream({.line_bytes = 8});
  EXPECT_EQ(stream.add("ab"), "");
  EXPECT_EQ(stream.add("c\nd\ne"), "abc\nd\n");
  EXPECT_EQ(stream.add("12345678"), "e12345678\n");
  EXPECT_EQ(stream.add("end"), "");
  EXPECT_EQ(stream.finish(), Texts{"end\n"});
}

TEST(OutputStream, GivesUpAProgressBarWhenAsked) {
  OutputStream stream;
  EXPECT_EQ(stream.add("\r1%\r2%\r3"), "");
  EXPECT_EQ(stream.take_redrawn(), "\r1%\r2%\n");
  EXPECT_EQ(stream.take_redrawn(), "");
  EXPECT_EQ(stream.add("%\n"), "3%\n");
}

TEST(OutputStream, KeepsTheHeadAndTheTailOfAFlood) {
  OutputStream stream({.head_lines = 2, .tail_bytes = 4});
  std::string head;
  for (char digit = '0'; digit <= '9'; ++digit) head += stream.add(std::string{digit, '\n'});
  EXPECT_EQ(head, "0\n1\n");
  EXPECT_EQ(stream.finish(), (Texts{"8\n", "9\n"}));
  EXPECT_EQ(stream.bytes_dropped(), 12);
}

TEST(OutputStream, KeepsTheStepLinesOfAFloodOnceAndInOrder) {
  OutputStream stream({.head_lines = 1, .tail_bytes = 4}, StepLineFilter({"nll"}));
  std::string kept;
  for (const char* bytes : {"head\n", "noise\nLoss 1\nnoise\n", "nll 2, loss 2\nno", "ise\n", "loss 3\n"})
    kept += stream.add(bytes);
  EXPECT_EQ(kept, "head\nLoss 1\nnll 2, loss 2\n");
  EXPECT_EQ(stream.finish(), Texts{"loss 3\n"});
  EXPECT_EQ(stream.bytes_dropped(), 18);
}

TEST(StepLineFilter, KeepsOnlyWhatIsNotFiniteBeyondItsLimitsAndThenNothing) {
  StepLineFilter filter({}, {.lines = 1, .non_finite_bytes = 12});
  EXPECT_EQ(filter.keep("loss 1\nINFO loss 2 | number of nan iterations:   0 |\nloss NaN\nloss=inf\nloss nan\n"),
            "loss 1\nloss NaN\nloss=inf\n");
}

TEST(PortReservation, NeverGivesAPortTwice) {
  // So many that random choices alone would collide.
  const std::list<PortReservation> held(400);
  std::set<int> ports;
  for (const PortReservation& one : held) ports.insert({one.port(), one.port() + 1});
  EXPECT_EQ(ports.size(), 800U);
}

TEST(SpoolWriter, DropsOutputOnAFullDiskAndDoesNotWait) {
  SpoolWriter spool(platform::open_file("/dev/full", O_WRONLY), 4 << 20);
  for (int megabytes = 0; megabytes < 200; ++megabytes) spool.append(Output{0, std::string(1 << 20, '\n')});
  EXPECT_GE(spool.bytes_dropped(), 190 << 20);
}

TEST(SpoolWriter, KeepsTheStepLinesOfWhatItDrops) {
  SpoolWriter spool(platform::open_file("/dev/full", O_WRONLY), 1 << 20);
  const std::string noise = std::string(1 << 20, 'x') + '\n';
  for (int step = 0; step < 9; ++step) spool.append(Output{0, noise + "step 1 | loss nan\n"});
  EXPECT_GT(spool.bytes_dropped(), 0);
  EXPECT_EQ(spool.bytes_dropped() % std::ssize(noise), 0);
}

}  // namespace
}  // namespace meshci::agent
