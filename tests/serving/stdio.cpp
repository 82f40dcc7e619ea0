#include <fcntl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "tests/support/messages.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/test.hpp"
#include "transports/os/unique_fd.hpp"

using namespace troupe::test;
using troupe::transports::unique_fd;

namespace {

struct pipe_ends {
  pipe_ends() {
    std::array<int, 2> fds{};
    CAF_REQUIRE_EQUAL(::pipe2(fds.data(), O_CLOEXEC), 0);
    read = unique_fd{fds[0]};
    write = unique_fd{fds[1]};
  }

  unique_fd read, write;
};

void send(const unique_fd& fd, const std::string& text) {
  CAF_REQUIRE_EQUAL(::write(fd.get(), text.data(), text.size()), std::ssize(text));
}

/// Stops early at end of input.
std::string read_until(const unique_fd& fd, const std::string& part) {
  std::string text;
  for (char c = 0; !text.ends_with(part) && ::read(fd.get(), &c, 1) == 1;) text += c;
  return text;
}

std::string call(const std::string& tool, int id = 1) {
  return legacy_request(std::to_string(id), "tools/call", "'name':'" + tool + "'") + '\n';
}

const std::string hello = initialize("2025-11-25", "{'roots':{}}") + '\n';

struct stdio_fixture {
  ~stdio_fixture() {
    if (child <= 0) return;
    ::kill(child, SIGKILL);
    exit_status();
  }

  unique_fd file(const std::string& name, const std::string& content = {}) const {
    return unique_fd{::open(folder.write(name, content).c_str(), O_RDWR | O_CLOEXEC)};
  }

  /// A descriptor that is none leaves that stream closed.
  void start(const unique_fd& input, const unique_fd& output, const char* drain_ms = "0") {
    const auto errors = file("stderr");
    child = ::fork();
    if (child != 0) return;
    int stream = 0;
    for (const auto* fd : {&input, &output, &errors}) {
      if (::dup2(fd->get(), stream) < 0) ::close(stream);
      ++stream;
    }
    ::signal(SIGPIPE, SIG_DFL);
    ::execl(TROUPE_BIN_DIR "/test-stdio-server", "server", drain_ms, nullptr);
    ::_exit(127);
  }

  /// -1 after a signal.
  int exit_status() {
    int status = 0;
    ::waitpid(std::exchange(child, 0), &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  /// From a file to a file.
  std::string run(const std::string& input) {
    start(file("stdin", input), file("stdout"));
    CAF_CHECK_EQUAL(exit_status(), 0);
    return folder.read("stdout");
  }

  temp_dir folder;
  pid_t child = 0;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(stdio_tests, stdio_fixture)

CAF_TEST(a conversation over pipes leaves them blocking and ends with the input) {
  pipe_ends in;
  pipe_ends out;
  start(in.read, out.write);
  send(in.write, modern_request("1", "tools/call", "'name':'echo','arguments':{'a':1}") + "\r\n");
  CHECK_JSON(read_until(out.read, "\n"), "'structuredContent':{'a':1}");
  CAF_CHECK_EQUAL(::fcntl(in.read.get(), F_GETFL) & O_NONBLOCK, 0);
  CAF_CHECK_EQUAL(::fcntl(out.write.get(), F_GETFL) & O_NONBLOCK, 0);
  in.write = {};
  CAF_CHECK_EQUAL(exit_status(), 0);
}

CAF_TEST(pipes that are already non blocking lose nothing) {
  pipe_ends in;
  pipe_ends out;
  ::fcntl(in.read.get(), F_SETFL, O_NONBLOCK);
  ::fcntl(out.write.get(), F_SETFL, O_NONBLOCK);
  start(in.read, std::exchange(out.write, {}));
  send(std::exchange(in.write, {}), hello + call("flood"));
  std::vector<char> buffer(1 << 16);
  std::ptrdiff_t filler = 0;
  for (ssize_t size = 0; (size = ::read(out.read.get(), buffer.data(), buffer.size())) > 0;)
    filler += std::count(buffer.begin(), buffer.begin() + size, 'x');
  const auto in_the_word_text = 2;
  CAF_CHECK_EQUAL(filler, (8 << 20) + in_the_word_text);
  CAF_CHECK_EQUAL(exit_status(), 0);
}

CAF_TEST(a terminal is served until Ctrl D) {
  const unique_fd keyboard{::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)};
  CAF_REQUIRE(keyboard && ::unlockpt(keyboard.get()) == 0);
  {
    const unique_fd terminal{::open(::ptsname(keyboard.get()), O_RDWR | O_NOCTTY | O_CLOEXEC)};
    start(terminal, terminal);
  }
  send(keyboard, legacy_request("1", "ping") + '\n');
  CHECK_JSON(read_until(keyboard, q("'result':{}")), "'id':1,'result':{}");
  send(keyboard, "\x04");
  CAF_CHECK_EQUAL(exit_status(), 0);
}

CAF_TEST(a request that is running at end of input is answered) {
  auto input = hello + call("outlast_input");
  input.pop_back();
  CHECK_CONTAINS(run(input), "input ended");
}

CAF_TEST(what a handler prints goes to stderr) {
  const auto output = run(hello + call("print"));
  CHECK_CONTAINS(output, "printed");
  CAF_CHECK_EQUAL(std::ranges::count(output, '\n'), 2);
  CAF_CHECK_EQUAL(folder.read("stderr"), "stray output\n");
}

CAF_TEST(bad lines get an error and the next request works) {
  const auto output = run("banner\n\n" + hello + call("echo"));
  CHECK_JSON(output, "-32700");
  CHECK_JSON(output, "'id':1,'result'");
}

CAF_TEST(a file with more requests than may be open is answered in full) {
  constexpr int count = 6'000;
  auto input = hello;
  for (int id = 1; id <= count; ++id) input += call("echo", id);
  const auto output = run(input);
  CAF_CHECK_EQUAL(std::ranges::count(output, '\n'), count + 1);
  CAF_CHECK(output.find("error") == std::string::npos);
}

CAF_TEST(a handler that never returns gets an error and does not keep the process) {
  pipe_ends in;
  pipe_ends out;
  start(in.read, std::exchange(out.write, {}), "1");
  send(in.write, hello + call("hang"));
  read_until(out.read, "hanging");
  in.write = {};
  CHECK_JSON(read_until(out.read, "answer"), "'id':1,'error':{'code':-32603");
  CAF_CHECK_EQUAL(exit_status(), 0);
}

CAF_TEST(a client that closes the output ends the server without SIGPIPE) {
  const pipe_ends in;
  const auto nobody_reads = pipe_ends{}.write;
  start(in.read, nobody_reads);
  send(in.write, hello);
  CAF_CHECK_EQUAL(exit_status(), 0);
}

CAF_TEST(a client that stops reading does not keep the process) {
  pipe_ends in;
  const pipe_ends out;
  start(in.read, out.write, "1");
  send(in.write, hello + call("flood"));
  read_until(out.read, "xxx");
  in.write = {};
  CAF_CHECK_EQUAL(exit_status(), 1);
  CHECK_CONTAINS(folder.read("stderr"), "did not read the last messages");
}

CAF_TEST(a stream that cannot be used is named) {
  start({}, file("stdout"));
  CAF_CHECK_EQUAL(exit_status(), 1);
  CHECK_CONTAINS(folder.read("stderr"), "cannot use stdin");
  start(file("stdin", hello), unique_fd{::open("/dev/full", O_WRONLY | O_CLOEXEC)});
  CAF_CHECK_EQUAL(exit_status(), 1);
  CHECK_CONTAINS(folder.read("stderr"), "cannot write to stdout: No space left");
}

CAF_TEST_FIXTURE_SCOPE_END()
