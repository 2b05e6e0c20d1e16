#pragma once

// The errors that NVIDIA's drivers write to the kernel's log: a GPU's Xids and an NVSwitch's SXids. The health check
// and triage both judge them here.

#include <optional>
#include <string_view>

#include "common/core/names.h"

namespace meshci::logs {

enum class XidKind {
  broken,     // The device needs a reset or repair.
  contained,  // The hardware failed one program, and the next can run.
  program,    // A program did something illegal.
  notice,     // It harms nothing, follows from another Xid, or does not say who is at fault.
  unknown,    // It is newer than the catalog.
};
constexpr auto names_of(XidKind) { return name_list("broken", "contained", "program", "notice", "unknown"); }

// This Xid tells what the GPU now needs, so each replaces the one before it.
constexpr int kRecoveryActionXid = 154;

struct Xid {
  std::string_view device;  // Such as "PCI:0000:3b:00". It points into the line.
  int code = 0;
  XidKind kind = XidKind::notice;

  bool operator==(const Xid&) const = default;
};

// Reads "NVRM: Xid (PCI:0000:3b:00): 79, ..." or "SXid (PCI:0000:05:00.0): 20034, ...", anywhere in the line.
std::optional<Xid> xid_in(std::string_view line);

}  // namespace meshci::logs
