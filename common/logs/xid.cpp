#include "common/logs/xid.h"

#include <algorithm>
#include <charconv>

#include "common/core/text.h"

namespace meshci::logs {
namespace {

// From NVIDIA's Xid catalog of October 2025, by its immediate action. Any other Xid that it lists is a notice.
constexpr std::pair<int, XidKind> kXids[] = {
    {11, XidKind::program},    // An invalid push buffer.
    {13, XidKind::program},    // A graphics engine exception.
    {25, XidKind::program},    // An illegal push buffer.
    {31, XidKind::program},    // A page fault.
    {32, XidKind::program},    // An invalid push buffer.
    {43, XidKind::program},    // A channel was reset after a program's fault.
    {46, XidKind::broken},     // The GPU stopped processing.
    {48, XidKind::broken},     // A double-bit ECC error.
    {54, XidKind::broken},     // Auxiliary power is not connected.
    {61, XidKind::broken},     // A micro-controller's breakpoint, on older GPUs.
    {62, XidKind::broken},     // A micro-controller halted.
    {64, XidKind::broken},     // A row could not be remapped.
    {69, XidKind::program},    // A graphics engine class error.
    {74, XidKind::broken},     // An NVLink error, before Blackwell.
    {79, XidKind::broken},     // The GPU has fallen off the bus.
    {80, XidKind::program},    // Corrupted data was sent to the GPU.
    {94, XidKind::contained},  // A contained memory error.
    {95, XidKind::broken},     // An uncontained memory error.
    {109, XidKind::broken},    // A context switch timed out.
    {110, XidKind::broken},    // A security fault.
    {119, XidKind::broken},    // A call of the GSP timed out.
    {120, XidKind::broken},    // A GSP error.
    {123, XidKind::broken},    // A write to the GPU's ROM failed, on older GPUs.
    {136, XidKind::broken},    // A link could not be trained.
    {140, XidKind::broken},    // An unrecovered ECC error.
    {143, XidKind::broken},    // The GPU could not be initialised.
    {151, XidKind::broken},    // A key could not be rotated.
    {155, XidKind::broken},    // An NVLink error that software raised.
    {156, XidKind::broken},    // A resource was retired, which takes a reset.
    {158, XidKind::broken},    // A fatal timeout.
    // The catalog gives these no action yet. The driver's names for them do.
    {167, XidKind::broken},  // A fatal PCIe timeout.
    {169, XidKind::broken},  // The security processor halted.
    {171, XidKind::broken},  // An uncorrectable DRAM error.
    {172, XidKind::broken},  // An uncorrectable SRAM error.
    {173, XidKind::broken},  // The link to the CPU failed.
};
constexpr int kLastListedXid = 173;
// Blackwell's NVLink errors. One number serves for a corrected bit and for a link that is down.
constexpr int kFirstNvlinkXid = 144;
constexpr int kLastNvlinkXid = 150;

// A switch shut down for heat, or its controller halted, failed or timed out. These lines do not call themselves fatal.
constexpr int kBrokenSxids[] = {10006, 26006, 26007, 26008};

// `detail` is all that follows the number.
XidKind kind_of_xid(int code, std::string_view detail) {
  if (code >= kFirstNvlinkXid && code <= kLastNvlinkXid) {
    return has(detail, " Nonfatal ") ? XidKind::notice : XidKind::broken;
  }
  // "GPU recovery action changed from 0x3 (Drain P2P) to 0x0 (None)"
  if (code == kRecoveryActionXid) return has(detail, " to 0x0 ") ? XidKind::notice : XidKind::broken;
  for (const auto& [listed, kind] : kXids) {
    if (listed == code) return kind;
  }
  return code > kLastListedXid ? XidKind::unknown : XidKind::notice;
}

// The driver says "Fatal" or "Non-fatal" in an error's first line, and its severity as 1 or 0 in the second.
XidKind kind_of_sxid(int code, std::string_view detail) {
  const bool is_fatal = detail.starts_with(", Fatal") || detail.starts_with(", Severity 1 ");
  return is_fatal || std::ranges::count(kBrokenSxids, code) > 0 ? XidKind::broken : XidKind::notice;
}

}  // namespace

std::optional<Xid> xid_in(std::string_view line) {
  const std::size_t start = std::min(line.find("NVRM: Xid ("), line.find("SXid ("));
  if (start == std::string_view::npos) return std::nullopt;
  line.remove_prefix(start);
  const bool is_switch = take_until(line, '(').starts_with("SXid");
  Xid xid{.device = take_until(line, ')')};
  if (!line.starts_with(": ")) return std::nullopt;
  const auto [end, error] = std::from_chars(line.begin() + 2, line.end(), xid.code);
  if (error != std::errc{}) return std::nullopt;
  const std::string_view detail(end, line.end());
  xid.kind = is_switch ? kind_of_sxid(xid.code, detail) : kind_of_xid(xid.code, detail);
  return xid;
}

}  // namespace meshci::logs
