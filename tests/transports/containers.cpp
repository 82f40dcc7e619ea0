#include <string>

#include "tests/support/test.hpp"
#include "tests/transports/stdio_fixture.hpp"

using namespace troupe;

namespace {

/// Logs its command line, and writes an id to the first `--cidfile` as the real ones do.
constexpr const char* fake_engine = R"(#!/bin/sh
echo "$*" >> calls
case " $* " in *" stop "*) exec ${ON_STOP:-true} ;; esac
for word; do
  case $word in --cidfile=*) file=${word#*=}; break ;; esac
  if [ "$previous" = --cidfile ]; then file=$word; break; fi
  previous=$word
done
if [ -e "$file" ]; then echo refused; exit 125; fi
if [ "$file" ]; then printf c0ffee > "$file"; fi
trap '' TERM
echo "${file:-none}"
exec $ON_RUN
)";

struct containers_fixture : test::stdio_fixture {
  containers_fixture() {
    write_program("docker", fake_engine);
    write_program("podman", fake_engine);
    environment["TMPDIR"] = folder.path();
    environment["ON_RUN"] = "sleep 600";
  }

  /// Starts and closes a server. Returns the engine's calls, with `FILE` for the id file.
  std::string calls_for(const std::string& engine, std::vector<std::string> args) {
    folder.write("calls", "");
    auto server = open(engine, std::move(args));
    const auto file = server.next_line();
    server.close();
    drain();
    CAF_CHECK(!std::filesystem::exists(folder.path() / file));
    auto calls = folder.read("calls");
    if (const auto at = calls.find(file); at != std::string::npos) {
      calls.replace(at, file.size(), "FILE");
    }
    return calls;
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(containers_tests, containers_fixture)

CAF_TEST(the container of a stubborn client is stopped) {
  CAF_CHECK_EQUAL(calls_for("docker", {"run", "-i", "--rm", "image"}),
                  "run --cidfile FILE -i --rm image\nstop -t 0 c0ffee\n");
  CAF_CHECK_EQUAL(calls_for("./podman", {"container", "run", "image"}),
                  "container run --cidfile FILE image\nstop -t 0 c0ffee\n");
}

CAF_TEST(a container that outlives its client gets the grace) {
  rules.shutdown_grace = std::chrono::seconds{30};
  environment["ON_RUN"] = "false";
  CHECK_CONTAINS(calls_for("docker", {"run", "image"}), "\nstop -t 30 c0ffee\n");
}

CAF_TEST(global options also apply to the stop) {
  CAF_CHECK_EQUAL(calls_for("docker", {"--context", "run", "-D", "-l", "warn", "run", "image"}),
                  "--context run -D -l warn run --cidfile FILE image\n"
                  "--context run -D -l warn stop -t 0 c0ffee\n");
}

CAF_TEST(a cidfile of the user is used) {
  CAF_CHECK_EQUAL(calls_for("docker", {"run", "-ie", "A", "--rm", "--cidfile", "my.id", "image"}),
                  "run -ie A --rm --cidfile FILE image\nstop -t 0 c0ffee\n");
  CAF_CHECK_EQUAL(calls_for("docker", {"run", "--name", "x", "--cidfile=my.id", "image"}),
                  "run --name x --cidfile=FILE image\nstop -t 0 c0ffee\n");
}

CAF_TEST(words after the image belong to the container) {
  CAF_CHECK_EQUAL(calls_for("docker", {"run", "--rm", "image", "--cidfile", "inner"}),
                  "run --cidfile FILE --rm image --cidfile inner\nstop -t 0 c0ffee\n");
}

CAF_TEST(a container named by an older cidfile is left alone) {
  folder.write("my.id", "0123");
  open("docker", {"run", "--cidfile", "my.id", "image"}).end();
  drain();
  CAF_CHECK_EQUAL(folder.read("calls"), "run --cidfile my.id image\n");
  CAF_CHECK_EQUAL(folder.read("my.id"), "0123");
}

CAF_TEST(other commands of the engine are untouched) {
  CAF_CHECK_EQUAL(calls_for("docker", {"exec", "box", "run"}), "exec box run\n");
  CAF_CHECK_EQUAL(calls_for("docker", {"compose", "run", "app"}), "compose run app\n");
}

CAF_TEST(an engine that hangs is given up on) {
  environment["ON_STOP"] = "sleep 600";
  CHECK_CONTAINS(calls_for("docker", {"run", "image"}), "stop -t 0 c0ffee");
}

CAF_TEST(an engine behind env is stopped with the same variables) {
  CAF_CHECK_EQUAL(calls_for("env", {"X=1", "ON_STOP=touch stopped", "docker", "run", "image"}),
                  "run --cidfile FILE image\nstop -t 0 c0ffee\n");
  CAF_CHECK(std::filesystem::exists(folder.path() / "stopped"));
}

CAF_TEST_FIXTURE_SCOPE_END()
