#include <cstring>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/demo/story.h"
#include "common/core/embedded.h"
#include "common/platform/clock.h"
#include "common/platform/process.h"
#include "store/sql/ageing.h"

namespace meshci::demo {
namespace {

constexpr std::chrono::minutes kPatience{10};
constexpr std::chrono::days kDay{1};

class Stage {
 public:
  Stage(platform::Path program, platform::Path tree, platform::Path state)
      : program_(std::move(program)), tree_(std::move(tree)), state_(std::move(state)) {
    // The user's own git settings, hooks and repository must not reach this one.
    std::erase_if(variables_, [](const auto& one) { return one.first.starts_with("GIT_"); });
    variables_["GIT_CONFIG_GLOBAL"] = variables_["GIT_CONFIG_SYSTEM"] = "/dev/null";
    for (const embedded::Files* files : {&embedded::example_project(), &embedded::demo_project()}) {
      for (const auto& [name, text] : *files) write(name, text);
    }
    call({"python3", "-c", "import sys; sys.exit('this needs Python 3.10' if sys.version_info < (3, 10) else 0)"});
    call({"git", "init", "--quiet", "--initial-branch=main"});
  }

  void commit(const Commit& commit, Time time) {
    const char* name = commit.file == nullptr ? "NOTES.md" : commit.file;
    std::string text = platform::read_file(tree_ / name).value_or("");
    write(name, commit.file == nullptr
                    ? text + "- " + commit.subject + "\n"
                    : text.replace(text.find(commit.before), std::strlen(commit.before), commit.after));
    for (const std::string who : {"GIT_AUTHOR_", "GIT_COMMITTER_"}) {
      variables_[who + "NAME"] = commit.author;
      variables_[who + "EMAIL"] = std::string(commit.author) + "@example.com";
      variables_[who + "DATE"] = to_iso8601(time);
    }
    call({"git", "add", "--all"});
    call({"git", "commit", "--quiet", "--message", commit.subject});
  }

  void meshci(Words words, const char* outage = "") {
    variables_["DEMO_OUTAGE"] = outage;
    words.insert(words.begin(), program_);
    words.insert(words.end(), {"--state", state_});
    call(words, 1);
  }

 private:
  void write(std::string_view name, std::string_view text) const {
    std::filesystem::create_directories((tree_ / name).parent_path());
    platform::replace_file(tree_ / name, text, 0666);
  }

  void call(const Words& words, int worst_status = 0) const {
    const platform::Captured done = platform::capture({words, variables_, tree_}, kPatience);
    if (!done.status || done.status->signal != 0 || done.status->code > worst_status)
      throw EnvironmentError(fmt::format("the demo's `{}` failed: {}", fmt::join(words, " "), done.errors));
  }

  platform::Path program_;
  platform::Path tree_;
  platform::Path state_;
  Variables variables_ = platform::own_variables();
};

}  // namespace

bool play(const platform::Path& program, const platform::Path& tree, const platform::Path& state,
          const std::function<bool(int night, int nights)>& goes_on) {
  const int nights = static_cast<int>(story().size());
  Stage stage(program, tree, state);
  stage.commit({"training-team", "Begin the project"}, platform::now() - (nights * kDay));
  int night = 0;
  for (const Day& day : story()) {
    if (!goes_on(++night, nights)) return false;
    for (const Commit& commit : day.commits) stage.commit(commit, platform::now() - ((nights - night) * kDay));
    stage.meshci({"run"}, day.outage);
    for (const Words& words : day.mornings) stage.meshci(words);
    if (night == nights) break;
    auto store = store::Store::open(state, store::Access::write);
    if (!store) throw EnvironmentError(store.error().message);
    store::age(*store, kDay);
  }
  return true;
}

}  // namespace meshci::demo
