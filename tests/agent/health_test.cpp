// The kernel's lines here are written in the forms that NVIDIA's drivers print. None is recorded.

#include <cctype>

#include <gtest/gtest.h>

#include "agent/health/report.h"
#include "common/logs/xid.h"

namespace meshci::agent {
namespace {

using namespace std::chrono_literals;
using Texts = std::vector<std::string>;

std::string xid_line(const std::string& rest) { return "NVRM: Xid (PCI:0000:3b:00): " + rest; }

Texts problems_at(const NodeReport& report, Time now) { return assess(report, std::nullopt, {}, now).problems; }

TEST(Xids, AreJudgedByTheirNumberAndTheirOwnWords) {
  using enum logs::XidKind;
  const std::string sxid = "nvidia-nvswitch1: SXid (PCI:0000:86:00.0): ";
  const std::pair<std::string, logs::XidKind> cases[] = {
      {xid_line("62, 0000a1b2 0000c3d4"), broken},
      {"[ 81.2] NVRM: Xid (0000:3b:00): 79", broken},
      {"NVRM: Xid (PCI:0000:3b:00 GPU-I:05): 94, pid=7, Contained: CE User Channel (0x9). RST: No", contained},
      {xid_line("13, pid=7, name=python3, Graphics Exception"), program},
      {xid_line("45, pid=7, name=python3, channel 0x00000008 caused by previous Xid 48"), notice},
      {xid_line("63, Row Remapper: New row marked for remapping"), notice},
      {xid_line("145, pid=7, name=python3, RLW_RXPIPE Nonfatal XC0 i0 Link 03 (0x04018006 0x00000008)"), notice},
      {xid_line("149, NETIR_LINK_EVT  Fatal   XC0 i0 Link 03 (0x021185c6 0x00000000)"), broken},
      {xid_line("154, GPU recovery action changed from 0x0 (None) to 0x4 (Drain and Reset)"), broken},
      {xid_line("154, GPU recovery action changed from 0x3 (Drain P2P) to 0x0 (None)"), notice},
      {xid_line("250, something new"), unknown},
      {sxid + "20034, Fatal, Link 41 LTSSM Fault Up", broken},
      {sxid + "20034, Severity 1 Engine instance 41 Sub-engine instance 00", broken},
      {sxid + "10006, TSENSE OVERT Threshold reached. Shutting Down", broken},
      {sxid + "12028, Non-fatal, Link 41 egress non-posted PRIV error (First)", notice},
      {sxid + "12028, Severity 0 Engine instance 41 Sub-engine instance 00", notice},
  };
  for (const auto& [line, kind] : cases) EXPECT_EQ(name_of(logs::xid_in(line).value().kind), name_of(kind)) << line;
  for (const char* line : {"Xid events 0", "NVRM: Xid (", "NVRM: Xid (a): ", "SXid (a): x", "SXid (a): 99999999999"}) {
    EXPECT_FALSE(logs::xid_in(line)) << line;
  }
}

TEST(Health, AFloodNeitherHidesAnXidNorMakesItCountForEver) {
  NodeReport report;
  const std::string fatal = xid_line("149, NETIR_LINK_EVT Fatal XC0 i0 Link 03");
  for (int link = 0; link < 1000; ++link) {
    add_message(report, {Time(1s), xid_line("149, NETIR_BER_EVENT Nonfatal XC0 i0 Link " + std::to_string(link))});
  }
  add_message(report, {Time(2s), fatal});
  add_message(report, {Time(2s), xid_line("149, NETIR_LINK_EVT Fatal XC0 i0 Link 04")});
  EXPECT_EQ(report.messages.size(), 5U);

  for (int kill = 0; kill < 400; ++kill) add_message(report, {Time(3s), "oom-kill:"});
  EXPECT_EQ(report.messages.size(), 300U);
  EXPECT_EQ(problems_at(report, Time(59min)), Texts{fatal});
  EXPECT_EQ(problems_at(report, Time(61min)), Texts{});
}

TEST(Health, OnlyTheLatestRecoveryActionCountsAndAnUnknownXidIsAWarning) {
  NodeReport report;
  const std::string drain = xid_line("154, GPU recovery action changed from 0x0 (None) to 0x3 (Drain P2P)");
  for (int round = 0; round < 5; ++round) {
    add_message(report, {Time(1s), drain});
    EXPECT_EQ(problems_at(report, Time(2s)), Texts{drain});
    add_message(report, {Time(1s), xid_line("154, GPU recovery action changed from 0x3 (Drain P2P) to 0x0 (None)")});
    EXPECT_EQ(problems_at(report, Time(2s)), Texts{});
  }
  const std::string lost = "NVRM: GPU 0000:3b:00.0: GPU has fallen off the bus.";
  add_message(report, {Time(1s), lost});
  add_message(report, {Time(1s), xid_line("250, new")});
  const Assessment found = assess(report, std::nullopt, {}, Time(2s));
  EXPECT_EQ(found.problems, Texts{lost});
  EXPECT_EQ(found.warnings, Texts{"meshci does not know this Xid: " + xid_line("250, new")});
}

TEST(Health, SeesEccErrorsRiseAcrossACallThatFailed) {
  NodeReport report;
  const auto with = [](int errors) { return GpuAnswer{true, {{.uuid = "GPU-a", .uncorrectable_errors = errors}}}; };
  EXPECT_EQ(update_gpus(report, with(1)), Texts{});
  EXPECT_EQ(update_gpus(report, {.installed = true, .error = "it hung"}), Texts{});
  EXPECT_EQ(update_gpus(report, with(2)), Texts{"meshci: uncorrectable ECC errors rose on GPU 0"});
  EXPECT_EQ(update_gpus(report, with(0)), Texts{});
}

TEST(Health, AGpuThatHasTriedTheFabricMayStillBeOutOfIt) {
  const NodeReport report{
      .gpus = {{.sample = {0}, .fabric_state = "Completed", .fabric_status = "Insufficient Resources"},
               {.sample = {1}, .fabric_state = "Completed", .fabric_status = "Success", .fabric_health = "Unhealthy"},
               {.sample = {2}, .fabric_status = "Unknown Error"}}};
  EXPECT_EQ(assess(report, GpuAnswer{true}, {}, {}).problems,
            (Texts{"GPU 0 could not join the NVLink fabric: Insufficient Resources",
                   "the NVLink fabric of GPU 1 is not healthy: Unhealthy"}));
}

TEST(Health, APortThatVanishesOrSlowsIsAProblemUntilItIsAsItWas) {
  NodeReport report;
  const auto update = [&](std::vector<PortState> ports) { return update_ports(report, std::move(ports), {}); };
  EXPECT_EQ(update({{"a/1", "ACTIVE", "400 Gb/sec (4X NDR)"}, {"b/1", "DOWN"}}), Texts{});
  EXPECT_EQ(update({}), Texts{"meshci: InfiniBand port a/1 went down"});
  EXPECT_EQ(update({{"a/1", "INIT"}}), Texts{});
  EXPECT_EQ(problems_at(report, {}), Texts{"InfiniBand port a/1 is INIT"});
  const std::string slow = "InfiniBand port a/1 runs at 2.5 of 400 Gb/s";
  EXPECT_EQ(update({{"a/1", "ACTIVE", "2.5 Gb/sec (1X SDR)"}}),
            (Texts{"meshci: InfiniBand port a/1 came back", "meshci: " + slow}));
  EXPECT_EQ(problems_at(report, {}), Texts{slow});
  EXPECT_EQ(update({{"a/1", "ACTIVE", "400 Gb/sec (4X NDR)"}}), Texts{});
  EXPECT_EQ(problems_at(report, {}), Texts{});
}

// Each letter is a port, named by its place. c and s are InfiniBand on two models of adapter, and r and m are Ethernet.
// A capital is a port that is down, and q is a c at a quarter of its rate.
std::vector<PortState> ports_like(std::string_view letters) {
  std::vector<PortState> ports;
  for (const char letter : letters) {
    const char kind = letter == 'q' ? 'c' : static_cast<char>(std::tolower(letter));
    ports.push_back({.name = "p" + std::to_string(ports.size()) + "/1",
                     .state = std::isupper(letter) != 0 ? "DOWN" : "ACTIVE",
                     .rate = letter == 'q' || kind == 'm' ? "100 Gb/sec" : "400 Gb/sec",
                     .link_layer = kind == 'c' || kind == 's' ? "InfiniBand" : "Ethernet",
                     .board = {kind}});
  }
  return ports;
}

TEST(Health, OtherPortsDoNotStandInForComputePorts) {
  struct Case {
    const char* name;
    const char* ports;
    Expected expected;
    Texts problems;
    Texts warnings;
  };
  const std::string slow = "InfiniBand port p0/1 runs at 100 of 400 Gb/s";
  const std::string vague = " does not tell which are the compute ports, so name them";
  const Case cases[] = {
      {"a healthy DGX", "ccccccccsSmm", {8, 8}, {}, {}},
      {"a dead link", "Ccccccccssmm", {8, 8}, {"7 of 8 InfiniBand ports are active: p0/1 is DOWN"}, {}},
      {"a missing adapter", "cccccccm", {8, 8}, {"7 of 8 InfiniBand ports are active"}, {}},
      {"all dead", "CCmmmm", {4, 2}, {"0 of 2 InfiniBand ports are active: p0/1 is DOWN, p1/1 is DOWN"}, {}},
      {"RoCE beside InfiniBand storage", "Rrrrrrrrss", {8, 8}, {"7 of 8 RoCE ports are active: p0/1 is DOWN"}, {}},
      {"a slow link", "qcccccccssmm", {8, 8}, {slow}, {}},
      {"a slow link where nothing is expected", "qcmm", {}, {}, {slow}},
      {"a rate that is enough", "qc", {.ports = 2, .port_gbps = 100}, {}, {}},
      {"more of the kind than were counted", "Ccc", {8, 2}, {}, {"--ports 2" + vague + ": p0/1 is DOWN"}},
      {"a count of every kind", "ccccccccssmm", {8, 12}, {}, {"--ports 12" + vague}},
      {"no ports at all", "", {8, 8}, {"0 of 8 InfiniBand ports are active"}, {}},
      {"named",
       "qCcCccccccc",
       {.port_names = {"p0", "p1", "p2/1", "p11"}},
       {"there is no InfiniBand or RoCE port p11", "InfiniBand port p1/1 is DOWN", slow},
       {}},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    NodeReport report;
    update_ports(report, ports_like(c.ports), c.expected);
    const Assessment found = assess(report, std::nullopt, c.expected, {});
    EXPECT_EQ(found.problems, c.problems);
    EXPECT_EQ(found.warnings, c.warnings);
  }
}

}  // namespace
}  // namespace meshci::agent
