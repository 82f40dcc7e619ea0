// usage: killed-restore GIT_DIR PROJECT CHAT TURNS TO STEPS
// Forces a restore of a chat's files, and gets SIGKILL just before its STEPS-th rename or deletion.

#include <csignal>

#include "transports/chat/checkpoints/checkpoint_store.hpp"

namespace {

long steps_left = 0;

void count_step() {
  if (--steps_left == 0) std::raise(SIGKILL);
}

}  // namespace

// The linker's --wrap sends the product's calls here.
extern "C" {

int __real_renameat(int from_folder, const char* from, int to_folder, const char* to);
int __real_unlinkat(int folder, const char* name, int flags);

int __wrap_renameat(int from_folder, const char* from, int to_folder, const char* to) {
  count_step();
  return __real_renameat(from_folder, from, to_folder, to);
}

int __wrap_unlinkat(int folder, const char* name, int flags) {
  count_step();
  return __real_unlinkat(folder, name, flags);
}
}

int main(int count, char** words) {
  using namespace troupe;
  if (count != 7) return 2;
  protocol::turn_tree tree;
  tree.turns.resize(std::stoul(words[4]));
  steps_left = std::stol(words[6]);
  const auto done = transports::checkpoint_store{{words[1]}}.restore(
      {words[3], words[2]}, tree,
      {.number = std::stoul(words[5]), .part = restore_part::files, .force = true});
  return done ? 0 : 1;
}
