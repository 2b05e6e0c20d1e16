#include <sys/wait.h>

#include <gtest/gtest.h>

#include "common/platform/git.h"
#include "common/platform/lock.h"
#include "common/platform/process.h"
#include "common/platform/stop_file.h"
#include "common/platform/tree.h"
#include "tests/scratch.h"

namespace meshci::platform {
namespace {

using namespace std::chrono_literals;
using Texts = std::vector<std::string>;
namespace fs = std::filesystem;

void shell(const Scratch& scratch, const std::string& script) {
  ASSERT_TRUE(output_of({"sh", "-ec", "cd \"$0\"; " + script, scratch.path()}, 30s)) << script;
}

constexpr const char* kCommit =
    "git init -q -b trunk; git add -A; git -c user.name=t -c user.email=t@example.com commit -qm a";

TEST(Glob, MatchesAsAShellWithGlobstarDoes) {
  const Scratch tree;
  for (const char* name : {"r/a.yaml", "r/x/b.yaml", "r/x/y/c.yaml", "r/.hidden.yaml", "r/.git/d.yaml", "r/e.yml"}) {
    tree.write(name, "");
  }
  fs::create_directory_symlink("..", tree / "r/x/loop");
  fs::create_directory(tree / "r/state");
  mark_as_own(tree / "r/state");
  tree.write("r/state/copy.yaml", "");

  EXPECT_EQ(glob(tree.path(), "r/*.yaml"), Texts{"r/a.yaml"});
  EXPECT_EQ(glob(tree.path(), "r/**/*.yaml"), (Texts{"r/a.yaml", "r/x/b.yaml", "r/x/y/c.yaml"}));
  EXPECT_EQ(glob(tree.path(), "./r/e.yml"), Texts{"r/e.yml"});
  EXPECT_EQ(glob(tree.path(), "r/x/y/**"), Texts{"r/x/y/c.yaml"});
  EXPECT_EQ(glob(tree.path(), "missing/*.yaml"), Texts{});
}

TEST(Snapshot, HoldsTheTreeAsItIsAndLeadsBackToItOnlyWhereAsked) {
  const Scratch scratch;
  scratch.write("outside", "far");
  scratch.write("tree/.gitignore", "data/\nsaved/\nlocal.cfg\n");
  scratch.write("tree/run.sh", "old");
  shell(
      scratch,
      std::string("cd tree; chmod +x run.sh; ln -s run.sh in; ln -s \"$PWD/run.sh\" absolute; ln -s ../outside out; ") +
          kCommit +
          "; echo new >run.sh; echo x >local.cfg; mkdir data saved; truncate -s 100M data/a data/b saved/c; mkfifo "
          "pipe");
  const Path copy = scratch / "deep/copy";
  fs::create_directory(copy.parent_path());
  EXPECT_EQ(snapshot(scratch / "tree", copy, {"./data/a"}), (Texts{"data/b", "saved"}));
  scratch.write("tree/run.sh", "later");

  EXPECT_EQ(read_file(copy / "in"), "new\n");
  EXPECT_EQ(read_file(copy / "absolute"), "new\n");
  EXPECT_EQ(::access((copy / "run.sh").c_str(), X_OK), 0);
  EXPECT_EQ(read_file(copy / "out"), "far");
  EXPECT_TRUE(fs::is_regular_file(fs::symlink_status(copy / "local.cfg")));
  EXPECT_EQ(fs::read_symlink(copy / "data/a"), scratch / "tree/data/a");
  EXPECT_FALSE(fs::exists(copy / "saved"));
  EXPECT_FALSE(fs::exists(copy / ".git"));
}

TEST(Snapshot, LeavesOutAnIgnoredFolderThatHoldsWhatCannotBeRead) {
  const Scratch scratch;
  scratch.write("tree/.gitignore", "wandb/\n");
  scratch.write("tree/wandb/run/settings", "x");
  shell(scratch, std::string("cd tree; ") + kCommit + "; chmod 0 wandb/run/settings");
  // Root reads anything. access() asks as the real user, so only that one has to change.
  const uid_t user = ::getuid();
  ASSERT_TRUE(user != 0 || ::setresuid(1, 0, 0) == 0);
  const Texts left_out = snapshot(scratch / "tree", scratch / "copy", {});
  ASSERT_EQ(::setresuid(user, user, user), 0);
  EXPECT_EQ(left_out, Texts{"wandb"});
}

TEST(Git, TellsACleanTreeFromAChangedOne) {
  const Scratch tree;
  tree.write("a", "1");
  EXPECT_FALSE(git_state(tree.path()));
  shell(tree, kCommit);
  fs::create_directory(tree / "state");
  mark_as_own(tree / "state");
  const GitState clean = git_state(tree.path()).value();
  EXPECT_EQ(clean.commit.size(), 40U);
  EXPECT_EQ(clean.branch, "trunk");
  EXPECT_FALSE(clean.dirty);
  tree.write("untracked", "");
  EXPECT_TRUE(git_state(tree.path())->dirty);
}

TEST(Lock, IsHeldUntilItsDescriptorCloses) {
  const Scratch scratch;
  EXPECT_FALSE(is_locked(scratch / "lock"));
  auto lock = try_lock(scratch / "lock");
  EXPECT_TRUE(is_locked(scratch / "lock"));
  EXPECT_FALSE(try_lock(scratch / "lock"));
  lock.reset();
  EXPECT_TRUE(try_lock(scratch / "lock"));
}

TEST(Process, TellsASignalFromAnExitCode) {
  const auto status_of = [](const char* script) {
    int raw = 0;
    ::waitpid(spawn({.argv = {"sh", "-c", script}}), &raw, 0);
    return std::pair(from_wait_status(raw).code, from_wait_status(raw).signal);
  };
  EXPECT_EQ(status_of("exit 9"), std::pair(9, 0));
  EXPECT_EQ(status_of("kill -9 $$"), std::pair(0, 9));
}

TEST(Process, GivesOutputOnlyOfACommandThatSucceedsInTime) {
  EXPECT_EQ(output_of({"echo", "hi"}, 30s), "hi\n");
  EXPECT_EQ(output_of({"sh", "-c", "echo hi; false"}, 30s), std::nullopt);
  EXPECT_EQ(output_of({"no-such-program"}, 30s), std::nullopt);
  EXPECT_EQ(output_of({"sleep", "1000"}, 50ms), std::nullopt);
  // This grandchild keeps the output open for as long as the test's own process lives.
  EXPECT_EQ(output_of({"sh", "-c", "echo hi; tail --pid=$PPID -f /dev/null &"}, 30s), "hi\n");
}

TEST(ReadInput, RefusesWhatIsMissingOrTooLarge) {
  const Scratch scratch;
  EXPECT_EQ(read_input(scratch.write("f", "12345"), 5).value(), "12345");
  EXPECT_FALSE(read_input(scratch / "f", 4));
  EXPECT_FALSE(read_input(scratch / "missing", 4));
  EXPECT_FALSE(read_input(scratch.path(), 4));
}

TEST(StopFile, OnlyAFailedPeerCanBeOverruled) {
  const Scratch scratch;
  const AttemptDir dir{scratch.path()};
  order_stop(dir, StopReason::peer_failed);
  order_stop(dir, StopReason::cancelled);
  order_stop(dir, StopReason::peer_failed);
  EXPECT_EQ(read_stop(dir), StopReason::cancelled);
}

}  // namespace
}  // namespace meshci::platform
