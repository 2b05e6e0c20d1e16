#pragma once

// A project's issues on GitHub or GitLab.

#include <optional>
#include <string>
#include <vector>

#include "common/core/incident.h"
#include "server/service/forge/client.h"
#include "server/service/issues/settings.h"

namespace meshci::service {

enum class IssueState {
  open,
  closed,
  dismissed,  // Closed as not planned, or as a duplicate.
  gone,       // Deleted, or moved to another repository.
};

struct Issue {
  std::int64_t id = 0;
  IssueLink link;
  IssueState state = IssueState::gone;
  std::optional<Time> closed_at;
};

// Every call throws if it fails. A marker is put before the text, where it does not show. Anyone can copy one, so it
// counts only in what our own account has written.
class Tracker {
 public:
  Tracker(const ForgeClient& client, const IssueSettings& settings);

  // Our issues with this marker that were filed since that time.
  std::vector<Issue> find(const std::string& marker, Time since) const;
  Issue file(const std::string& marker, const std::string& title, const std::string& text) const;
  Issue read(std::int64_t id, std::int64_t number) const;
  void set_open(const Issue& issue, bool is_open) const;
  // It does nothing if the issue has a comment with this marker.
  void comment_once(const Issue& issue, const std::string& marker, const std::string& text) const;

 private:
  std::string url_of(std::int64_t number) const { return url_ + "/" + std::to_string(number); }
  Issue issue_in(const FlatJson& document) const;
  bool is_by(const std::string& account, const FlatJson& document) const;

  ForgeClient client_;
  const IssueSettings& settings_;
  bool is_github_;
  std::string url_;
};

}  // namespace meshci::service
