// Runs each fuzz target on its seeds and on the inputs that once broke it.

#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/fuzz/targets.hpp"
#include "tests/support/test.hpp"

namespace {

void replay_inputs(const std::string& name, void (*target)(std::string_view)) {
  namespace fs = std::filesystem;
  int replayed = 0;
  for (const auto& entry :
       fs::recursive_directory_iterator{TROUPE_SOURCE_DIR "/tests/fuzz/inputs/" + name,
                                        fs::directory_options::follow_directory_symlink}) {
    if (!entry.is_regular_file()) continue;
    std::ostringstream content;
    content << std::ifstream{entry.path()}.rdbuf();
    std::string failure;
    try {
      target(content.str());
    } catch (const std::exception& broken) {
      failure = entry.path().string() + ": " + broken.what();
    }
    CAF_CHECK_EQUAL(failure, "");
    ++replayed;
  }
  CAF_CHECK(replayed > 0);
}

}  // namespace

CAF_TEST(json) {
  replay_inputs("json", troupe::fuzz::check_json);
}

CAF_TEST(streams) {
  replay_inputs("streams", troupe::fuzz::check_streams);
}

CAF_TEST(web) {
  replay_inputs("web", troupe::fuzz::check_web);
}

CAF_TEST(sessions) {
  replay_inputs("sessions", troupe::fuzz::check_sessions);
}

CAF_TEST(chat) {
  replay_inputs("chat", troupe::fuzz::check_chat);
}

CAF_TEST(config) {
  replay_inputs("config", troupe::fuzz::check_config);
}
