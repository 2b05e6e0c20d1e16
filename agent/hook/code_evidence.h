#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "agent/hook/tree_listing.h"
#include "common/core/code_record.h"

namespace meshci::agent {

// Makes one node's CodeRecord from what the hook wrote and what the watch saw. It does no I/O.
class CodeEvidence {
 public:
  // Gives the name in the tree to which a path leads through its links, or nothing if it leads out.
  using FollowLinks = std::function<std::optional<std::string>(const std::string&)>;

  CodeEvidence(const TreeListing& listing, FollowLinks follow_links);

  // Takes one Python's .code file.
  void add(std::string_view text);
  // Takes one from another node on this machine, which only explains openings that the watch saw.
  void add_neighbours(std::string_view text);

  // `openings` is the watch's count for each path.
  CodeRecord record(const std::map<std::string, int>& openings) const;

 private:
  void add_line(std::string_view line);
  std::string real_name(const std::string& path) const;
  bool is_under_a_link(const std::string& path) const;
  bool is_committed(const std::string& path) const;
  void add_openings(const std::string& path, int count, CodeRecord& record) const;

  const TreeListing& listing_;
  FollowLinks follow_links_;
  CodeRecord written_;
  std::set<std::string> loaded_;      // By this node's importers.
  std::set<std::string> looked_for_;  // As by os.path.exists.
  std::map<std::string, int> loads_;  // By all the importers on this machine.
  std::set<std::string> explained_;   // What any hooked Python on this machine opened.
};

}  // namespace meshci::agent
