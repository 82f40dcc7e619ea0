// Checkpoints and restores through the API, with an engine whose edits the test makes.

#include <sys/stat.h>

#include "tests/chat/support/folder_state.hpp"
#include "tests/chat/support/puppet.hpp"
#include "tests/support/messages.hpp"
#include "tests/support/process.hpp"
#include "tests/support/test.hpp"
#include "transports/chat/checkpoints/checkpoint_store.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct editing_show : puppet_show {
  /// Begins a turn. A session that a restore or a change of options has replaced ends first.
  puppet::call begin(const chat& in, const std::string& text = "edit") {
    last_turn = in.send({text}).get().value();
    return engine->expect_after_ends("prompt " + text);
  }

  /// Runs a turn in which the agent runs a shell command.
  engine_setup turn(const chat& in, const std::string& script) {
    const auto running = begin(in);
    shell(script);
    running.output->save("state" + std::to_string(last_turn));
    running.finish();
    CAF_REQUIRE(!in.wait(last_turn).get().value().is_error);
    return running.setup;
  }

  std::string shell(const std::string& script) const {
    const auto ran = run({.argv = {"/bin/sh", "-ec", script},
                          .env = {{"PATH", "/usr/bin:/bin"}, {"HOME", home.path()}},
                          .cwd = project.path(),
                          .inherit_env = false});
    CAF_CHECK_EQUAL(ran.err, "");
    return ran.out;
  }

  static restore_plan restore(const chat& in, restore_options options) {
    return in.restore(std::move(options)).get().value();
  }

  static std::string paths_in(const std::vector<skipped_path>& skipped) {
    std::string out;
    for (const auto& each : skipped) out.append(each.path) += ' ';
    return out;
  }

  folder_state now() const { return state_of(project.path()); }
  std::string git_dir() const { return home.path() / "checkpoints.git"; }

  /// Whether the store has a file with this content, as Git sees it.
  bool is_stored(const std::string& content) const {
    return shell("git --git-dir=" + git_dir() + " cat-file -e $(printf %s '" + content +
                 "' | git hash-object --stdin) 2>/dev/null && echo yes || true") == "yes\n";
  }

  std::uint64_t last_turn = 0;
};

constexpr auto commit_all =
    "git init -q . 2>/dev/null && git add -A && git -c user.name=a -c user.email=a@b commit -qm c";

}  // namespace

CAF_TEST_FIXTURE_SCOPE(checkpoint_tests, editing_show)

CAF_TEST(bytes and modes and links and names and nested repositories come back exactly) {
  shell(R"sh(printf '* text eol=lf\n' > .gitattributes; printf 'a\r\nb\0' > crlf; echo x > run
    chmod 750 run; echo s > secret; chmod 600 secret; ln -s nowhere link; mkdir -p empty/deep ro
    echo r > ro/file; chmod 555 ro; echo e > é.txt; echo n > "$(printf 'new\nline\377')"
    echo d > ./-rf; echo f > to_folder; mkdir to_file nested; echo i > to_file/inner
    head -c 6000000 /dev/urandom > big; cd nested; echo n > file; )sh" +
        std::string{commit_all});
  const auto before = now();
  const auto talk = start();
  turn(talk,
       "chmod 755 ro; rm -rf ./* .gitattributes; mkdir to_folder; echo i > to_folder/inner\n"
       "ln -s /etc to_file; echo other > run; echo plain > link");
  const auto after = now();
  CAF_CHECK(restore(talk, {.number = 0}).is_complete);
  CAF_CHECK_EQUAL(differences(now(), before), "");
  restore(talk, {.number = 1});
  CAF_CHECK_EQUAL(differences(now(), after), "");
  restore(talk, {.point = restore_point::redo});
  CAF_CHECK_EQUAL(shell("chmod 755 ro; cd nested; git fsck 2>&1; git log --format=%s"), "c\n");
}

CAF_TEST(the repository of the user is never touched and a nested one is never rewritten) {
  shell("echo 1 > a; mkdir inner; (cd inner; echo 1 > b; " + std::string{commit_all} +
        "); git init -q . 2>/dev/null; git add a");
  const auto talk = start();
  const auto own = state_of(project.path() / ".git");
  turn(talk, "echo 2 > a; cd inner; echo 2 > b; " + std::string{commit_all});
  CAF_CHECK_EQUAL(paths_in(restore(talk, {}).skipped), "inner/.git ");
  CAF_CHECK_EQUAL(differences(state_of(project.path() / ".git"), own), "");
  CAF_CHECK_EQUAL(shell("cat a inner/b; git -C inner log --format=%s"), "1\n1\nc\nc\n");
}

CAF_TEST(work by hand stays and an edit on top of the chat is a conflict) {
  const auto talk = start();
  turn(talk, "echo 1 > a");
  shell("echo mine > between");
  turn(talk, "echo 2 > a; echo theirs >> between; mkdir made; echo 2 > made/b");
  shell("echo mine > a; echo mine > made/mine; echo mine > later");
  const auto before = now();
  CHECK_CONTAINS(refusal_of(talk.restore({.number = 1})), "a is a conflict");
  CAF_CHECK_EQUAL(differences(now(), before), "");
  CAF_CHECK_EQUAL(talk.info().get()->head, 2U);
  const auto forced = restore(talk, {.number = 1, .force = true});
  CAF_CHECK_EQUAL(paths_in(forced.skipped), "made ");
  CAF_CHECK_EQUAL(shell("cat a between later; ls made"), "1\nmine\nmine\nmine\n");
  restore(talk, {restore_point::before_restore, forced.number});
  CAF_CHECK_EQUAL(differences(now(), before), "");
  CAF_CHECK_EQUAL(talk.info().get()->head, 2U);
}

CAF_TEST(an edit by hand between two turns is a conflict too) {
  const auto talk = start();
  turn(talk, "echo 1 > a");
  shell("echo mine >> a");
  turn(talk, "echo 2 >> a");
  CHECK_CONTAINS(refusal_of(talk.restore({})), "a is a conflict");
  restore(talk, {restore_point::undo});
  CAF_CHECK_EQUAL(project.read("a"), "1\nmine\n");
}

CAF_TEST(a restore fails if its plan has changed since the preview) {
  const auto talk = start();
  turn(talk, "echo 1 > a");
  const auto plan = restore(talk, {.preview = true});
  CAF_REQUIRE_EQUAL(plan.changes.size(), 1U);
  CAF_CHECK(plan.changes[0].kind == change_kind::deleted);
  shell("echo mine > a");
  CHECK_CONTAINS(refusal_of(talk.restore({.force = true, .digest = plan.digest})),
                 "since the preview");
  CAF_CHECK_EQUAL(project.read("a"), "mine\n");
}

CAF_TEST(what was not captured is shown and never deleted) {
  setup.settings.checkpoints.max_file_bytes = 100;
  restart();
  shell(
      "printf '\\357\\273\\277data/ \\r\\n.env\\r\\n' > .gitignore; mkdir data; echo 1 > data/x\n"
      "echo 1 > .env; seq 100 > large; mkfifo pipe");
  const auto talk = start();
  listener heard{talk};
  turn(talk, "rm .gitignore; echo 2 > .env; echo small > large; seq 100 > grown");
  heard.next(R"("skipped_count":4)");
  CAF_CHECK_EQUAL(paths_in(restore(talk, {}).skipped), ".env data grown large ");
  CAF_CHECK_EQUAL(shell("cat data/x .env large; tail -1 grown"), "1\n2\nsmall\n100\n");
  CAF_CHECK_EQUAL(paths_in(talk.checkpoints().get()->skipped), ".env data grown pipe ");
}

CAF_TEST(a file that could not be restored can be once its obstacle is gone) {
  setup.settings.checkpoints.max_file_bytes = 100;
  restart();
  shell("echo small > a");
  const auto talk = start();
  turn(talk, "seq 100 > a");
  CAF_CHECK_EQUAL(paths_in(restore(talk, {}).skipped), "a ");
  shell("rm a");
  restore(talk, {.force = true});
  CAF_CHECK_EQUAL(project.read("a"), "small\n");
}

CAF_TEST(a file that may have no other copy is a conflict) {
  const temp_dir outside;
  shell(
      "echo data/ > .gitignore; mkdir data; echo db > data/db; echo own > own; touch -d 2020-01-01 "
      "own\n"
      "touch -d 2020-01-01 " +
      outside.write("paper", "only").string());
  const auto talk = start();
  turn(talk, "mv own renamed");
  restore(talk, {restore_point::undo});
  turn(talk, "mv " + (outside.path() / "paper").string() + " .");
  CHECK_CONTAINS(refusal_of(talk.restore({restore_point::undo})),
                 "paper is a conflict: it is older");
  turn(talk, "cp -r data archive; rm -r data");
  CHECK_CONTAINS(refusal_of(talk.restore({restore_point::undo})), "the only copy of data");
}

CAF_TEST(a turn cannot hide its edits by ignoring them) {
  shell("mkdir d; echo 1 > d/a; echo 1 > b");
  const auto before = now();
  const auto talk = start();
  turn(talk, "printf 'd/\\nb\\n' > .gitignore; echo 2 > d/a; echo 2 > d/new; echo 2 > b");
  const auto after = now();
  turn(talk, "true");
  restore(talk, {});
  CAF_CHECK_EQUAL(differences(now(), before), "");
  restore(talk, {restore_point::redo});
  CAF_CHECK_EQUAL(differences(now(), after), "");
}

CAF_TEST(the loss of the repository or of a file in an ignored folder is reported) {
  shell("echo data/ > .gitignore; mkdir .git data; touch data/db; touch -d 2020-01-01 data");
  const auto talk = start();
  turn(talk, "rm -r data/db .git");
  const auto plan = restore(talk, {});
  CAF_CHECK_EQUAL(paths_in(plan.skipped), ".git data ");
  CHECK_CONTAINS(plan.skipped.at(0).reason, "it is gone");
}

CAF_TEST(an undo keeps the files that a restore of the conversation kept) {
  const auto talk = start();
  for (const auto* script : {"echo 1 > a", "echo 2 > a"}) turn(talk, script);
  restore(talk, {.point = restore_point::undo, .part = restore_part::conversation});
  turn(talk, "echo new > b");
  restore(talk, {restore_point::undo});
  CAF_CHECK_EQUAL(shell("cat *"), "2\n");
  restore(talk, {.number = 1});
  CAF_CHECK_EQUAL(shell("cat *"), "1\n");
}

CAF_TEST(the work of a chat in a subfolder is not taken for that of the turn) {
  shell("mkdir src");
  const auto talk = start();
  const auto running = begin(talk);
  const transports::checkpoint_store other{{git_dir()}};
  auto below = other.begin_turn({"other", project.path() / "src"}, 1, {}).value();
  shell("touch own src/named src/unclear");
  other.end_turn(std::move(below), {"named"}).value();
  running.finish();
  const auto plan = restore(talk, {.preview = true});
  CAF_REQUIRE_EQUAL(plan.changes.size(), 2U);
  CAF_CHECK_EQUAL(plan.changes[0].path + plan.changes[0].conflict, "own");
  CHECK_CONTAINS(plan.changes[1].path + plan.changes[1].conflict, "src/unclearit changed while");
}

CAF_TEST(a link that has replaced a folder is not followed) {
  const temp_dir outside;
  shell("mkdir d; echo 1 > d/a");
  const auto talk = start();
  turn(talk, "rm d/a");
  shell("rmdir d; ln -s " + outside.path().string() + " d");
  CAF_CHECK_EQUAL(paths_in(restore(talk, {.force = true}).skipped), "d/a ");
  CAF_CHECK(state_of(outside.path()).empty());
}

CAF_TEST(the changes of another chat are conflicts unless its tools say whose they are) {
  const auto talk = start();
  const auto other = start();
  const auto mine = begin(talk);
  const auto theirs = begin(other);
  const auto write = [&](const puppet::call& by, const std::string& name) {
    by.write(
        tool_use_block{name, "Write", json_text::parse(q("{'file_path':'" + name + "'}")).value()});
    project.write(name, "new");
  };
  write(mine, "mine");
  write(theirs, "theirs");
  shell("echo new > unclear");
  mine.finish();
  theirs.finish();
  other.wait(1).get().value();
  const auto plan = restore(talk, {.preview = true});
  CAF_REQUIRE_EQUAL(plan.changes.size(), 2U);
  CAF_CHECK_EQUAL(plan.changes[0].path + plan.changes[0].conflict, "mine");
  CHECK_CONTAINS(plan.changes[1].conflict, "another chat");
  turn(other, "echo later > mine");
  CHECK_CONTAINS(refusal_of(talk.restore({})), "mine is a conflict");
}

CAF_TEST(turns form a tree and the engine goes on from the restored turn) {
  const auto talk = start();
  turn(talk, "echo 1 > a");
  turn(talk, "echo 2 > a");
  restore(talk, {restore_point::undo});
  const auto branched = turn(talk, "echo 3 > b");
  CAF_CHECK(branched.fork && branched.state == "state1");
  restart();
  const auto again = chats->open(talk.id()).get().value();
  const auto tree = again.checkpoints().get().value();
  CAF_CHECK(tree.head == 3 && tree.turns.at(1).parent == 1 && tree.turns.at(2).parent == 1);
  restore(again, {.number = 2});
  CAF_CHECK_EQUAL(shell("cat *"), "2\n");
  restore(again, {.number = 3, .part = restore_part::files});
  CAF_CHECK_EQUAL(shell("cat *"), "1\n3\n");
  CAF_CHECK_EQUAL(turn(again, "true").state, "state2");
  restore(again, {.part = restore_part::conversation});
  CAF_CHECK_EQUAL(shell("cat *"), "1\n3\n");
  const auto fresh = turn(again, "true");
  CAF_CHECK(fresh.state.empty() && fresh.history.empty());
  CHECK_CONTAINS(refusal_of(again.restore({.number = 6})), "no turn 6");
}

CAF_TEST(undo and redo walk back and forth) {
  const auto talk = start();
  for (const auto* script : {"echo 1 > a", "echo 2 > a", "echo 3 > a"}) turn(talk, script);
  std::string seen;
  for (const auto point : {restore_point::undo, restore_point::undo, restore_point::redo,
                           restore_point::undo, restore_point::redo, restore_point::redo}) {
    seen += std::to_string(restore(talk, {point}).head);
    seen += project.read("a");
  }
  CAF_CHECK_EQUAL(seen, "22\n11\n22\n11\n22\n33\n");
  CHECK_CONTAINS(refusal_of(talk.restore({restore_point::redo})), "nothing to redo");
}

CAF_TEST(a restore waits for the running turn) {
  const auto talk = start();
  const auto running = begin(talk);
  const auto restoring = talk.restore({});
  talk.checkpoints().get().value();
  CAF_CHECK(!restoring.ready());
  shell("echo 1 > a");
  running.finish();
  CAF_CHECK_EQUAL(restoring.get().value().changes.size(), 1U);
  CAF_CHECK(now().empty());
}

CAF_TEST(a diff is a patch that git applies) {
  shell("seq 30 > a; printf old > 'b c'; echo x > gone; echo m > mode; ln -s a link");
  const temp_dir copy;
  shell("cp -a . " + copy.path().string());
  const auto talk = start();
  turn(talk, "sed -i 's/^2/two/' a; echo new > 'b c'; rm gone; : > empty");
  turn(talk, "chmod +x mode; rm link; echo é > link; printf 'x\\r\\n' > \"$(printf 'q\"\\377')\"");
  CAF_CHECK_EQUAL(talk.diff(1).get()->changes.size(), 4U);
  std::string patch;
  for (const auto whole = talk.diff().get().value(); const auto& each : whole.changes)
    patch += each.patch;
  shell("cd " + copy.path().string() + "; git apply --whitespace=nowarn " +
        home.write("patch", patch).string());
  CAF_CHECK_EQUAL(differences(state_of(copy.path()), now()), "");
}

CAF_TEST(the oldest checkpoints are pruned and say so) {
  setup.settings.checkpoints.max_bytes = 1'000'000;
  restart();
  const auto talk = start();
  for (int count = 0; count < 12; ++count) turn(talk, "head -c 200000 /dev/urandom > a");
  CAF_CHECK_LESS(std::stoi(shell("find " + git_dir() +
                                 "/objects -type f -printf '%s\\n' | awk '{s+=$1} END {print s}'")),
                 1'000'000);
  const auto tree = talk.checkpoints().get().value();
  CAF_CHECK_EQUAL(tree.turns.front().problem, "has been pruned");
  CHECK_CONTAINS(refusal_of(talk.restore({})), "turn 1 has been pruned");
  CAF_CHECK_EQUAL(restore(talk, {restore_point::undo}).changes.size(), 1U);
}

CAF_TEST(a turn without a checkpoint is named and its conversation can be restored) {
  setup.settings.checkpoints.enabled = false;
  restart();
  const auto talk = start();
  turn(talk, "echo 1 > a");
  CHECK_CONTAINS(refusal_of(talk.restore({})), "turn 1 has no checkpoint");
  CAF_CHECK_EQUAL(restore(talk, {.part = restore_part::conversation}).head, 0U);
  CAF_CHECK(!std::filesystem::exists(git_dir()));
}

CAF_TEST(a damaged object stops a restore before it writes) {
  const auto talk = start();
  turn(talk, "printf first > a");
  turn(talk, "printf second > a; echo b > b");
  shell("cd " + git_dir() + "/objects; h=$(printf second | git hash-object --stdin)\n" +
        "echo junk > $(echo $h | sed 's|..|&/|')");
  const auto before = now();
  CHECK_CONTAINS(refusal_of(talk.restore({.number = 1})), "damaged");
  CAF_CHECK_EQUAL(differences(now(), before), "");
  restore(talk, {.number = 1});
  CAF_CHECK(is_stored("second"));
}

CAF_TEST(a fork can restore and a removal deletes what no other chat needs) {
  const auto talk = start();
  turn(talk, "printf shared > a");
  const auto fork = talk.fork().get().value();
  turn(talk, "printf private > a");
  restore(talk, {restore_point::undo});
  chats->remove(talk.id()).get().value();
  CAF_CHECK(is_stored("shared") && !is_stored("private"));
  restore(fork, {});
  CAF_CHECK(now().empty());
  chats->remove(fork.id()).get().value();
  CAF_CHECK_EQUAL(shell("ls " + git_dir() + "/objects"), "");
}

CAF_TEST(the store is left out of a project that holds it) {
  store = project.path() / "troupe.db";
  restart();
  const auto talk = start();
  turn(talk, "echo 1 > a");
  const auto plan = restore(talk, {});
  CAF_CHECK(plan.changes.size() == 1 && plan.skipped.empty());
}

CAF_TEST_FIXTURE_SCOPE_END()
