// Real programs under `sandbox` and `memoryLimit`.

#include <sys/stat.h>

#include <fstream>
#include <future>
#include <mutex>

#include <troupe/troupe.hpp>

#include "config/resolve.hpp"
#include "tests/interop/node_project.hpp"
#include "tests/support/test.hpp"
#include "transports/process/command.hpp"

using namespace troupe;

namespace {

constexpr auto probe_script = TROUPE_SOURCE_DIR "/tests/interop/sandbox_probe.js";

struct confined_project : test::node_project {
  confined_project() { outside.write("secret", "hidden"); }

  json node_with(const json& args) const {
    auto entry = filesystem();
    entry["args"] = args;
    return entry;
  }

  /// Lets the probe know its targets, and confines it to the project unless `sandbox` is null.
  json probing(json entry, const json& sandbox = {{"write", {"."}}}) {
    if (!listeners) {
      listeners.emplace(node_command("sandbox_listeners.js", {outside.path()}));
      addresses = listeners->read_line().value();
    }
    entry["env"]["OUTSIDE"] = addresses;
    entry["env"]["TMPDIR"] = temporary.path();
    entry["sandbox"] = sandbox;
    // The probe's `package.json` makes it a module.
    if (!sandbox.is_null()) entry["sandbox"]["read"].push_back(TROUPE_SOURCE_DIR "/tests/interop");
    return entry;
  }

  /// Runs an entry's command to its end. Gives its output, or else the cause of its failure.
  std::string run_entry(const json& entry) {
    const auto loaded = load({{"program", entry}});
    const auto launch =
        configuration::resolve(loaded.servers.at(0), {loaded.project_dir, *loaded.environment}, {});
    if (!launch) return launch.error().message;
    std::string printed;
    std::promise<void> gone;
    const auto running = transports::run_command(
        io, TROUPE_BIN_DIR "/older-kernel-keeper", *launch, 1 << 20,
        {[&](const result<std::string>& end) { printed = end ? *end : end.error().message; },
         [&] { gone.set_value(); }});
    gone.get_future().wait();
    return printed;
  }

  std::string run_script(const std::string& script, const json& sandbox, const json& env = {}) {
    return run_entry(
        {{"command", "sh"}, {"args", {"-c", script}}, {"sandbox", sandbox}, {"env", env}});
  }

  std::string reached_by(const json& entry) {
    std::filesystem::remove(project.path() / "reached");
    CAF_CHECK_EQUAL(run_entry(entry), "");
    return project.read("reached");
  }

  test::temp_dir outside;
  test::temp_dir temporary;
  std::optional<test::process> listeners;
  std::string addresses;
  transports::reactor io;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(confining_tests, confined_project)

CAF_TEST(the filesystem server cannot read write or connect outside its sandbox) {
  const test::temp_dir shelf;
  const auto book = shelf.write("book", "text");
  // The server itself allows all these folders, so each refusal is the kernel's.
  auto entry = node_with(
      {filesystem()["args"][0], project.path(), shelf.path(), outside.path(), home.path()});
  entry["env"]["NODE_OPTIONS"] = std::string{"--import="} + probe_script;
  host runtime{load({{"files", probing(entry, {{"read", {shelf.path()}}, {"write", {"."}}})}})};
  runtime.connect("files").get().value();
  const auto view = runtime.open_scope("test");
  const auto call = [&](const std::string& tool, const std::string& path) {
    return view.call("mcp__files__" + tool, {{"path", path}, {"content", "new"}})
        .get()
        .value()
        .text();
  };
  CAF_CHECK_EQUAL(project.read("reached"), "temporary");
  CAF_CHECK_EQUAL(call("read_text_file", book), "text");
  for (int round = 0; round < 2; ++round)
    CHECK_CONTAINS(call("write_file", project.path() / "note"), "Successfully");
  CAF_CHECK_EQUAL(project.read("note"), "new");

  std::filesystem::create_symlink(outside.path() / "secret", project.path() / "link");
  for (const auto& path : {outside.path() / "secret", project.path() / "link",
                           home.path() / "mcp.json", home.path() / "troupe/store.db"})
    CHECK_CONTAINS(call("read_text_file", path), "EACCES");
  CHECK_CONTAINS(call("list_directory", home.path()), "EACCES");
  for (const auto& path :
       {book, shelf.path() / "new", outside.path() / "secret", outside.path() / "new"}) {
    const auto reply = call("write_file", path);
    if (!reply.starts_with("EROFS")) CHECK_CONTAINS(reply, "EACCES");
  }
  CAF_CHECK_EQUAL(shelf.read("book") + outside.read("secret") + outside.read("new"), "texthidden");
}

CAF_TEST(without a sandbox the probe reaches everything) {
  CAF_CHECK_EQUAL(
      reached_by(probing(node_with({probe_script}), nullptr)),
      "tcp udp pathname abstract read list create truncate chmod touch environ temporary");
}

CAF_TEST(a sandbox holds on older kernels and without namespaces and leaves no temporary folder) {
  for (const auto& kernel : std::vector<json>{{{"LANDLOCK_ABI", 1}},
                                              {{"LANDLOCK_ABI", 6}},
                                              {{"NO_NAMESPACES", 1}},
                                              {{"LANDLOCK_ABI", 3}, {"NO_NAMESPACES", 1}},
                                              json::object()}) {
    CAF_MESSAGE(kernel.dump());
    auto entry = probing(node_with({probe_script}));
    entry["env"].update(kernel);
    CAF_CHECK_EQUAL(reached_by(entry), "temporary");
    entry["sandbox"]["network"] = true;
    CAF_CHECK_EQUAL(reached_by(entry), "tcp udp temporary");
  }
  CAF_CHECK_EQUAL(outside.read("secret"), "hidden");
  CAF_CHECK(std::filesystem::is_empty(temporary.path()));
}

CAF_TEST(what cannot be enforced starts nothing and names the cause) {
  project.write("kept", "");
  const json sandbox{{"write", {"."}}};
  CHECK_CONTAINS(run_script(":>ran", sandbox, {{"LANDLOCK_ABI", 0}}), "needs Landlock");
  CHECK_CONTAINS(run_script(":>ran", sandbox, {{"LANDLOCK_ABI", 2}, {"NO_NAMESPACES", 1}}),
                 "needs Linux 6.2 or user namespaces");
  CHECK_CONTAINS(
      run_script(":>ran", {{"write", {"."}}, {"denyWrite", {"kept"}}}, {{"NO_NAMESPACES", 1}}),
      "needs user namespaces");
  CHECK_CONTAINS(
      run_entry({{"command", "./docker"}, {"args", {"run", "image"}}, {"memoryLimit", "1GiB"}}),
      "cannot reach into a container");
  CAF_CHECK(!exists(project.path() / "ran"));
}

CAF_TEST(an exception inside a folder holds and cannot be moved away) {
  for (const auto* name : {".env", "keys/one", "a/b/fixed", "a/b/free"}) project.write(name, "old");
  CAF_CHECK_EQUAL(
      run_script("cat .env keys/one a/b/fixed; echo new | tee .env keys/two a/b/fixed a/b/free;"
                 "rm -f .env a/b/fixed; mv a/b a/c; mv a d; mv keys e; true",
                 {{"write", {"."}}, {"denyRead", {".env", "keys"}}, {"denyWrite", {"a/b/fixed"}}}),
      "oldnew\n");
  CAF_CHECK_EQUAL(project.read(".env") + project.read("keys/one") + project.read("keys/two") +
                      project.read("a/b/fixed") + project.read("a/b/free"),
                  "oldoldoldnew\n");
}

CAF_TEST(npx installs what the user has downloaded into a cache of its own without a network) {
  outside.write("package/package.json", R"({"name":"hello","version":"1.0.0","bin":"hello.js"})");
  outside.write("package/hello.js", "#!/usr/bin/env node\nconsole.log('hello')");
  const auto archive = outside.write(
      "hello.tgz", test::run({.argv = {"tar", "cz", "package"}, .cwd = outside.path()}).out);
  test::process site{test::command{{filesystem()["command"], "-e", R"(
    const server = require("http").createServer((request, response) =>
      require("fs").createReadStream(process.argv[1]).pipe(response));
    server.listen(0, "127.0.0.1", () => console.log(server.address().port)))",
                                    archive}}};
  const auto url = "http://127.0.0.1:" + site.read_line().value() + "/hello.tgz";
  const json sandboxed{{"command", "npx"}, {"args", {"-y", url}}, {"sandbox", json::object()}};
  CAF_CHECK_EQUAL(run_entry(sandboxed), "exited with status 1");
  CAF_REQUIRE_EQUAL(
      run_entry({{"command", "npm"}, {"args", {"cache", "add", "--no-offline", url}}}), "");
  CAF_CHECK_EQUAL(run_entry(sandboxed), "hello\n");
  CAF_CHECK(!exists(home.path() / "npm/_npx"));
}

CAF_TEST(reserved address space does not count as memory) {
  auto entry = node_with({"-e", R"(
    const reserved = new WebAssembly.Memory({ initial: 16384 }), used = [];
    setInterval(() => {
      if (used.length == 200) process.exit();
      used.push(Buffer.alloc(2 << 20, 1));
      require("fs").appendFileSync("steps", reserved.buffer.byteLength > 0 ? "." : "");
    }, 20))"});
  entry["memoryLimit"] = "128MiB";
  CAF_CHECK_EQUAL(run_entry(entry),
                  "was killed because it used more than its memoryLimit of 128 MiB");
  CAF_CHECK_GREATER(project.read("steps").size(), 32U);
}

CAF_TEST(a server whose descendant outgrows the limit is replaced as after a crash) {
  const auto pipe = project.path() / "grow";
  mkfifo(pipe.c_str(), 0600);
  const auto* script = R"((read line <grow
    exec setsid node -e 'const used = Buffer.alloc(2e8, 1); setInterval(() => used, 1e6)') & exec "$0")";
  host runtime{load({{"hungry",
                      {{"command", "sh"},
                       {"args", {"-c", script, TROUPE_BIN_DIR "/faulty-server"}},
                       {"memoryLimit", "100MiB"}}}})};
  runtime.connect("hungry").get().value();
  const auto view = runtime.open_scope("test");
  const json note{{"file", project.path() / "written"}, {"text", "x"}};
  const auto first = view.call("mcp__hungry__pid", json::object()).get().value().text();
  CAF_REQUIRE(view.call("mcp__hungry__write", note).get().has_value());
  std::promise<std::string> cause;
  std::once_flag once;
  const auto watching = runtime.on_status([&](const server_info& info) {
    if (info.error) std::call_once(once, [&] { cause.set_value(info.error->message); });
  });
  std::ofstream{pipe} << '\n';
  CHECK_CONTAINS(cause.get_future().get(), "more than its memoryLimit of 100 MiB");
  CAF_CHECK_NOT_EQUAL(view.call("mcp__hungry__pid", json::object()).get().value().text(), first);
  CAF_CHECK(view.call("mcp__hungry__write", note).get().error().code == errc::state_lost);
}

CAF_TEST_FIXTURE_SCOPE_END()
