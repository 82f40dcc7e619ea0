#include "transports/os/file_watcher.hpp"

#include <atomic>
#include <filesystem>
#include <future>

#include "tests/support/test.hpp"
#include "tests/transports/stdio_fixture.hpp"
#include "transports/io/timer.hpp"

using namespace troupe;
namespace fs = std::filesystem;

namespace {

struct file_watcher_fixture {
  void watch(const char* name) {
    handle = transports::watch_files(io, {at(name)}, [this] { ++changes; }).value();
  }

  fs::path at(const char* name) const { return folder.path() / name; }

  /// Whether a change was reported since the last look. The kernel queues events before the call
  /// that causes them returns, and each alarm makes the reactor poll its descriptors once more.
  bool changed() {
    for (int round = 0; round < 3; ++round) {
      std::promise<void> rung;
      io.post([&] { alarm.set(std::chrono::steady_clock::now(), [&] { rung.set_value(); }); });
      rung.get_future().wait();
      test::run_on(io, [] {});
    }
    return changes.exchange(0) > 0;
  }

  test::temp_dir folder;
  std::atomic<int> changes = 0;
  transports::reactor io;
  transports::timer alarm{io};
  std::shared_ptr<void> handle;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(file_watcher_tests, file_watcher_fixture)

CAF_TEST(writing replacing removing and creating are each noticed) {
  folder.write("mcp.json", "1");
  watch("mcp.json");
  CAF_CHECK(!changed());
  folder.write("mcp.json", "2");
  CAF_CHECK(changed());
  fs::rename(folder.write("draft", "3"), at("mcp.json"));
  CAF_CHECK(changed());
  folder.write("mcp.json", "4");
  CAF_CHECK(changed());
  fs::remove(at("mcp.json"));
  CAF_CHECK(changed());
  folder.write("mcp.json", "5");
  CAF_CHECK(changed());
}

CAF_TEST(neighbours and reads are not changes) {
  folder.write("mcp.json", "1");
  watch("mcp.json");
  fs::remove(folder.write("other.json", "2"));
  folder.read("mcp.json");
  CAF_CHECK(!changed());
}

CAF_TEST(parent folders may come and go) {
  watch("a/b/mcp.json");
  fs::create_directory(at("a"));
  CAF_CHECK(!changed());
  folder.write("a/b/mcp.json", "1");
  CAF_CHECK(changed());
  fs::rename(at("a"), at("elsewhere"));
  CAF_CHECK(changed());
  folder.write("elsewhere/b/mcp.json", "2");
  CAF_CHECK(!changed());
  fs::rename(at("elsewhere"), at("a"));
  CAF_CHECK(changed());
}

CAF_TEST(links are followed wherever they point now) {
  folder.write("one/mcp.json", "1");
  folder.write("two/mcp.json", "2");
  fs::create_symlink("one", at("current"));
  fs::create_symlink(at("current/mcp.json"), at("mcp.json"));
  watch("mcp.json");
  folder.write("one/mcp.json", "3");
  CAF_CHECK(changed());
  fs::create_symlink("two", at("next"));
  fs::rename(at("next"), at("current"));
  CAF_CHECK(changed());
  folder.write("one/mcp.json", "4");
  CAF_CHECK(!changed());
  folder.write("two/mcp.json", "5");
  CAF_CHECK(changed());
}

CAF_TEST(a loop of links can be repaired) {
  fs::create_symlink("mcp.json", at("mcp.json"));
  watch("mcp.json");
  fs::rename(folder.write("draft", "1"), at("mcp.json"));
  CAF_CHECK(changed());
}

CAF_TEST(dropping the handle ends the calls) {
  watch("mcp.json");
  handle.reset();
  folder.write("mcp.json", "1");
  CAF_CHECK(!changed());
}

CAF_TEST_FIXTURE_SCOPE_END()
