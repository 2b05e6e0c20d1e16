#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/core/pipeline.h"

namespace meshci {

enum class ExcuseKind { allowed_to_fail, turned_off, removed, tolerance, golden, baseline, unknown };

// One way in which a change alters what would judge it, and so could pass without being right.
struct Excuse {
  ExcuseKind kind = ExcuseKind::unknown;
  std::string job;     // Empty if the plans could not be compared.
  std::string detail;  // A reason, a path or an error.

  bool operator==(const Excuse&) const = default;
};

// What a pull request's pipeline shows. The pointers are to its jobs.
struct PullVerdict {
  std::vector<const Job*> is_new;
  std::vector<const Job*> on_base;      // The base branch's newest commit is broken in the same way, and no less.
  std::vector<const Job*> unconfirmed;  // So was an older commit of the base branch. The newest has no result.
  std::vector<const Job*> excused;
  std::vector<const Job*> withheld;
  std::map<const Job*, std::string> notes;  // Why a failure that looks like the base branch's is new.
  std::vector<Excuse> excuses;
  std::string excused_by;  // The trusted user who has agreed to those.

  bool is_broken() const { return !is_new.empty() || !withheld.empty(); }
  bool needs_agreement() const { return !excuses.empty() && excused_by.empty(); }
  bool passes() const { return !is_broken() && unconfirmed.empty() && !needs_agreement(); }
};

}  // namespace meshci
