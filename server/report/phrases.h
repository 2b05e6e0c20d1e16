#pragma once

// Phrases that several reports share. They are plain text, which the caller escapes for its medium.

#include <string>

#include "common/core/history.h"

namespace meshci::report {

// "a1b2c3d4..e5f6a7b8", or the one commit of both.
std::string range_text(const Milestone& from, const Milestone& to);

// "2026-03-01"
std::string day_text(Time time);

// "4.9 → 7.9 (+61%)"
std::string move_text(double before, double after);

// "a1b2c3d4 Fuse the router (Ada)", or "TRANSFORMERS=5.4.0".
std::string culprit_text(const Culprit& culprit);

// "import error: No module named 'deep_ep'"
std::string title_of(const Incident& incident);

// Its status, or "removed" if that is the only way in which it was fixed.
std::string standing_text(const Incident& incident);

// "transformers 5.3.0 → 5.4.0, no change to this recipe"
std::string contrast_text(const Contrast& contrast);

// "pipeline 12 at a1b2c3d4"
std::string milestone_text(const Milestone& milestone);

// "peak_mem_gib rose 4.9 → 7.9 (+61%) in a1b2c3d4..e5f6a7b8"
std::string shift_text(const Shift& shift);

// "fails 3 of 12 runs (25%)"
std::string rate_text(const Flakiness& flakiness);

// "quarantine 3 of ada, until 2026-03-01: the hub is flaky (https://...)"
std::string quarantine_text(const Quarantine& quarantine);
std::string unlinked_quarantine_text(const Quarantine& quarantine);

// "text (link)", or whichever of the two there is.
std::string with_link(const std::string& text, const std::string& link);

}  // namespace meshci::report
