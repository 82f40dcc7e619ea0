// Random histories of turns, edits by hand, second chats, restores and kills on one project.
// TROUPE_SEEDS sets how many are run.

#include <array>
#include <csignal>
#include <random>
#include <set>

#include "tests/chat/support/folder_state.hpp"
#include "tests/support/process.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/test.hpp"
#include "transports/chat/checkpoints/checkpoint_store.hpp"
#include "transports/chat/checkpoints/object_store.hpp"
#include "transports/chat/checkpoints/scanner.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

namespace fs = std::filesystem;

class random_history {
 public:
  /// With `is_alone`, nobody but one chat changes the project, and nothing is killed.
  random_history(unsigned seed, bool is_alone) : random_(seed), is_alone_(is_alone) {
    for (int count = 0; count < 4; ++count) edit(person);
    chats_[0].states.push_back(now());
  }

  /// Throws on the first broken rule.
  void run() {
    for (int step = 0; step < 25; ++step) {
      const auto who = is_alone_ ? 0 : pick(4) / 3;
      const auto choice = pick(is_alone_ ? 6 : 10);
      if (choice < 3 || choice == 6)
        run_turn(who, choice == 6);
      else if (choice < 6 || choice == 7)
        restore(who, choice == 7);
      else
        edit(person);
    }
    // A removal collects the garbage, which must not take anything that a restore has replaced.
    store_.remove({"1", project_.path()}).value();
    const transports::object_store objects{git_dir_};
    for (const auto& content : replaced_) objects.read(transports::object_store::blob_id(content));
  }

  std::size_t restored_paths = 0;
  std::size_t refusals = 0;
  std::size_t kills = 0;

 private:
  static constexpr std::size_t person = 2;

  struct chat_model {
    protocol::turn_tree tree;
    /// The project at the start and after each turn.
    std::vector<folder_state> states;
    std::set<std::string> changed;
    bool was_killed_in_turn = false;
  };

  std::size_t pick(std::size_t count) { return random_() % count; }

  folder_state now() const {
    auto state = state_of(project_.path());
    std::erase_if(state, [](const auto& each) {
      return each.first.find(transports::restore_draft_name) != std::string::npos;
    });
    return state;
  }

  static std::set<std::string> changed_between(folder_state a, folder_state b) {
    std::set<std::string> paths;
    for (const auto& [path, state] : a) b[path];
    for (const auto& [path, state] : b)
      if (a[path] != state) paths.insert(path);
    return paths;
  }

  static void require(bool holds, const std::string& rule) {
    if (!holds) throw std::runtime_error{rule};
  }

  static bool is_folder(const std::string& state) { return S_ISDIR(std::atoi(state.c_str())); }

  /// Every content is new, so an equal state is the very same work.
  void edit(std::size_t who) {
    constexpr std::array names{"a", "b", "\xff", ".gitattributes"};
    const auto before = now();
    auto path = project_.path();
    for (auto depth = pick(3); depth > 0; --depth) {
      path /= names.at(pick(2));
      if (is_directory(symlink_status(path))) continue;
      fs::remove(path);
      create_directory(path);
    }
    path /= names.at(pick(names.size()));
    const auto content = "work " + std::to_string(++edits_);
    const auto kind = pick(8);
    if (kind > 1 || !is_regular_file(symlink_status(path))) remove_all(path);
    if (kind < 5) std::ofstream{path} << content;
    if (kind < 5) permissions(path, static_cast<fs::perms>(0600 + 0111 * pick(2) + 040 * pick(2)));
    if (kind == 5) fs::create_symlink(content, path);
    const auto after = now();
    for (const auto& changed : changed_between(before, after)) {
      if (who != person) chats_.at(who).changed.insert(changed);
      if (after.contains(changed) && !is_folder(after.at(changed)))
        authors_[after.at(changed)] = who;
    }
    // What a chat deletes or overwrites of a person's work is the chat's to bring back and take
    // away again.
    for (const auto& changed : changed_between(before, after))
      if (who != person && before.contains(changed)) taken_over_.emplace(who, before.at(changed));
  }

  void run_turn(std::size_t who, bool is_killed) {
    auto& chat = chats_.at(who);
    auto& tree = chat.tree;
    tree.turns.push_back({.turn = tree.turns.size() + 1, .parent = tree.head, .has_run = true});
    tree.head = tree.turns.size();
    auto running = store_.begin_turn({std::to_string(who), project_.path()}, tree.head, {}).value();
    for (auto count = pick(4); count > 0; --count) edit(who);
    if (!is_killed) store_.end_turn(std::move(running), {}).value();
    chat.was_killed_in_turn = chat.was_killed_in_turn || is_killed;
    chat.states.push_back(now());
  }

  void restore(std::size_t who, bool is_killed) {
    auto& chat = chats_.at(who);
    const transports::checkpointed_chat id{std::to_string(who), project_.path()};
    const auto turn = pick(chat.tree.turns.size() + 1);
    const bool is_forced = is_killed || (!is_alone_ && pick(2) == 0);
    const auto before = now();
    const auto restores = store_.list(id, chat.tree)->restores.size();
    if (is_killed) {
      constexpr auto program = TROUPE_BIN_DIR "/killed-restore";
      const auto ran =
          test::run({{program, git_dir_, id.project, id.id, std::to_string(chat.tree.turns.size()),
                      std::to_string(turn), std::to_string(1 + pick(5))}});
      require(ran.status == 0 || ran.status == 128 + SIGKILL, "the restore failed: " + ran.err);
      kills += ran.status != 0 ? 1 : 0;
    } else if (const auto done =
                   store_.restore(id, chat.tree, {.number = turn, .force = is_forced})) {
      // Only a person's file or folder that stands in the way may keep a path from being restored.
      for (const auto& [path, reason] : done->skipped)
        require(reason.starts_with("what was a folder") || reason.starts_with("this folder holds"),
                reason);
      chat.tree.head = done->head;
    } else {
      require(!is_forced && !is_alone_ && done.error().code == errc::denied, done.error().message);
      require(now() == before, "a refused restore changed the project");
      ++refusals;
    }
    if (is_alone_) require(now() == chat.states.at(turn), "the state is not that of the turn");
    check_changes(who, before, is_forced);
    if (store_.list(id, chat.tree)->restores.size() == restores)
      return require(now() == before, "a restore left no record");
    if (pick(2) == 0) return;
    const auto undone = store_.restore(
        id, chat.tree,
        {.point = restore_point::before_restore, .number = restores + 1, .force = is_killed});
    if (!is_killed) chat.tree.head = undone.value().head;
    const auto left = differences(before, state_of(project_.path()));
    require(left.empty(), "an undone restore changed " + left);
  }

  void check_changes(std::size_t who, folder_state before, bool is_forced) {
    auto& chat = chats_.at(who);
    auto after = now();
    for (const auto& path : changed_between(before, after)) {
      ++restored_paths;
      const auto& old = before[path];
      const auto& made = after[path];
      require(made.empty() || is_folder(made) || authors_.contains(made), path + " is not whole");
      require(chat.changed.contains(path) || ((is_forced || old.empty()) && is_folder(made)) ||
                  (is_forced && chat.was_killed_in_turn),
              "the chat never changed " + path);
      chat.changed.insert(path);
      taken_over_.emplace(who, made);
      if (old.empty() || is_folder(old)) continue;
      require(is_forced || authors_.at(old) == who || taken_over_.contains({who, old}),
              "somebody else's work at " + path + " was replaced unasked");
      taken_over_.emplace(who, old);
      if (who == 0) replaced_.insert(old.substr(old.find(' ') + 1));
    }
  }

  std::mt19937 random_;
  const bool is_alone_;
  const temp_dir home_;
  const temp_dir project_;
  const std::string git_dir_ = home_.path() / "checkpoints.git";
  const transports::checkpoint_store store_{{git_dir_}};
  std::array<chat_model, 2> chats_;
  std::size_t edits_ = 0;
  std::map<std::string, std::size_t> authors_;
  std::set<std::pair<std::size_t, std::string>> taken_over_;
  std::set<std::string> replaced_;
};

}  // namespace

CAF_TEST(no byte is lost and no restore touches the work of others unasked) {
  const auto* wanted = std::getenv("TROUPE_SEEDS");
  std::size_t restored_paths = 0;
  std::size_t refusals = 0;
  std::size_t kills = 0;
  for (unsigned seed = 0; seed < (wanted != nullptr ? std::stoul(wanted) : 24); ++seed) {
    random_history history{seed, seed % 4 == 0};
    try {
      history.run();
    } catch (const std::exception& broken) {
      CAF_ERROR("seed " << seed << ": " << broken.what());
    }
    restored_paths += history.restored_paths;
    refusals += history.refusals;
    kills += history.kills;
  }
  CAF_MESSAGE(restored_paths << " paths restored, " << refusals << " refusals, " << kills
                             << " kills");
  CAF_CHECK(restored_paths > 0 && refusals > 0 && kills > 0);
}
