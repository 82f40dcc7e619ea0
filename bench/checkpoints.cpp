// usage: bench-checkpoints [FILES]
// Times checkpoints beside `git status`, in a project of 20,000 files of 4 kB unless FILES says
// otherwise. The project has 100 files in each folder, and a `.gitignore` of 100 rules.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>

#include "tests/support/process.hpp"
#include "tests/support/temp_dir.hpp"
#include "transports/chat/checkpoints/checkpoint_store.hpp"

namespace {

using namespace troupe;

template <class Work>
double milliseconds_for(Work work) {
  const auto began = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>{std::chrono::steady_clock::now() - began}
      .count();
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

class timed_project {
 public:
  explicit timed_project(std::size_t files) : files_(files) {
    std::string rules;
    for (int count = 0; count < 50; ++count)
      rules += "*.x" + std::to_string(count) + "\n/out" + std::to_string(count) + "/*\n";
    project_.write(".gitignore", rules);
    for (std::size_t file = 0; file < files; ++file) edit(file);
    shell(
        "git init -q . && git add -A && git -c user.name=a -c user.email=a@b -c gc.auto=0 commit "
        "-qm a");
    // Git and Troupe both read a file again if it is as new as their index.
    shell("sync && sleep 2 && git status");
  }

  /// The time of the checkpoint before the turn's one edit, and of the one after it.
  std::pair<double, double> run_turn() {
    tree_.turns.push_back({.turn = ++tree_.head, .parent = tree_.turns.size(), .has_run = true});
    transports::running_checkpoint running;
    const auto before =
        milliseconds_for([&] { running = store_.begin_turn(chat_, tree_.head, {}).value(); });
    edit(random_() % files_);
    return {before, milliseconds_for([&] {
              if (store_.end_turn(std::move(running), {})->changes.size() != 1)
                throw std::runtime_error{"the checkpoint has not found the edit"};
            })};
  }

  double time_status() const {
    return milliseconds_for([&] { run({"git", "status", "--porcelain"}); });
  }

  double time_restore(restore_options options) {
    return milliseconds_for([&] { tree_.head = store_.restore(chat_, tree_, options)->head; });
  }

  double store_mib() const { return std::stod(run({"du", "-sk", home_.path()})) / 1024; }

 private:
  void edit(std::size_t file) {
    std::string text;
    while (text.size() < 4000) text += "int value" + std::to_string(random_() % 10'000) + " = 0;\n";
    project_.write(std::to_string(file / 2000) + '/' + std::to_string(file / 100) + "/file" +
                       std::to_string(file) + ".cpp",
                   text);
  }

  std::string run(std::vector<std::string> words) const {
    const auto ran = test::run({std::move(words),
                                {{"HOME", home_.path()}, {"PATH", "/usr/bin:/bin"}},
                                {},
                                project_.path(),
                                false,
                                std::chrono::minutes{5}});
    if (ran.status != 0) throw std::runtime_error{ran.err};
    return ran.out;
  }

  void shell(const std::string& script) const { run({"sh", "-c", script}); }

  const std::size_t files_;
  std::mt19937 random_{1};
  const test::temp_dir home_;
  const test::temp_dir project_;
  const transports::checkpoint_store store_{{home_.path() / "checkpoints.git"}};
  const transports::checkpointed_chat chat_{"chat", project_.path()};
  protocol::turn_tree tree_;
};

}  // namespace

int main(int count, char** words) {
  timed_project project{count > 1 ? std::stoul(words[1]) : 20'000};
  const auto first = project.run_turn().first;
  const auto first_mib = project.store_mib();
  std::printf("first snapshot: %.0f ms, %.1f MiB\n", first, first_mib);
  std::vector<double> unchanged;
  std::vector<double> edited;
  std::vector<double> status;
  double total = 0;
  for (int turn = 1; turn <= 300; ++turn) {
    const auto [before, after] = project.run_turn();
    total += unchanged.emplace_back(before) + edited.emplace_back(after);
    if (turn <= 30) status.push_back(project.time_status());
    if (turn == 30)
      std::printf("medians: no edit %.1f ms, one edit %.1f ms, git status %.1f ms\n",
                  median_of(unchanged), median_of(edited), median_of(status));
    if (turn == 30 || turn == 300)
      std::printf("%d turns: %.0f ms, %.2f MiB more\n", turn, total,
                  project.store_mib() - first_mib);
  }
  std::printf("undo: %.0f ms\n", project.time_restore({restore_point::undo}));
  std::printf("restore to the start: %.0f ms\n", project.time_restore({}));
}
