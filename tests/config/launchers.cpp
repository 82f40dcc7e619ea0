#include "config/launchers/project_scan.hpp"
#include "config/values/command_line.hpp"
#include "protocol/json/array.hpp"
#include "tests/config/fixture.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::configuration;

namespace {

struct launcher_fixture : config_fixture {
  launcher_fixture() { environment["HOME"] = dir.path(); }

  /// `waits`, `avoids` or `runs`, for the user's entry with this command line and `more` fields, in
  /// a project that has only the file `present`.
  std::string verdict(const std::string& line, const std::string& present,
                      const std::string& more = "") const {
    std::filesystem::remove_all(project);
    dir.write("project/" + present, "");
    auto words = value_of(split_command_line(line));
    const auto program = protocol::array_of(strings{words.front()});
    words.erase(words.begin());
    dir.write("home/mcp.json", R"({"s": {)" + more + R"("command": )" +
                                   program.substr(1, program.size() - 2) + R"(, "args": )" +
                                   protocol::array_of(words) + "}}");
    return verdict_of(value_of(discover()));
  }

  static std::string verdict_of(const config& loaded, const fingerprint_set& trusted = {}) {
    const auto scan = scan_project_code(loaded, trusted);
    if (scan.empty() || scan.begin()->second.path.empty()) return "runs";
    return scan.begin()->second.needs_trust ? "waits" : "avoids";
  }

  void check(const std::string& expected,
             std::initializer_list<std::pair<std::string, std::string>> rows) const {
    for (const auto& [line, present] : rows)
      CAF_CHECK_EQUAL((strings{line, verdict(line, present)}), (strings{line, expected}));
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(launchers, launcher_fixture)

CAF_TEST(a program or script in the project waits) {
  check("waits", {{"./server", "server"},
                  {"bin/server --stdio", "bin/server"},
                  {"${PWD:-.}/server", "server"},
                  {"node server", "server.js"},
                  {"node --no-warnings -r /x dist", "dist/index.js"},
                  {"node -r dotenv/config /srv/main.js", "node_modules/x"},
                  {R"x(node -e "require('./x')")x", "x.js"},
                  {"python3.12 -u server.py", "server.py"},
                  {"bash start", "start"},
                  {"java -jar server.jar", "server.jar"},
                  {"java -cp lib/*:/x Main", "lib/a.jar"},
                  {"java com.example.Main", "com/example/Main.class"},
                  {"ruby -I lib /srv/x.rb", "lib/json.rb"},
                  {"npx -y .", "package.json"},
                  {"npx -y tsx src/main", "src/main"},
                  {"npx notes", "node_modules/.bin/notes"},
                  {"uvx --from . notes", "setup.py"},
                  {"uvx --with-requirements r.txt notes", "r.txt"},
                  {"uvx fastmcp run server.py:app", "server.py"},
                  {"some-runner --script=tools/x.ts", "tools/x.ts"}});
}

CAF_TEST(a launcher that would read its settings in the project waits) {
  check("waits", {{"npm run mcp", "package.json"},
                  {"npm --prefix /srv exec notes", "node_modules/.bin/node"},
                  {"pnpm dlx notes", ".npmrc"},
                  {"yarn dlx notes", ".yarnrc.yml"},
                  {"bunx notes", "bunfig.toml"},
                  {"bun /srv/main.ts", ".env"},
                  {"deno run -A npm:notes", "deno.json"},
                  {"uv run --with notes notes", "uv.toml"},
                  {"uv run -m notes", "json.py"},
                  {"poetry run notes", "pyproject.toml"},
                  {"go run ./cmd/notes", "cmd/notes/main.go"},
                  {"go tool notes", "go.mod"},
                  {"cargo run --manifest-path /srv/Cargo.toml", ".cargo/config.toml"},
                  {"make serve", "Makefile"},
                  {"dotnet run", "a.csproj"},
                  {"docker compose run notes", "compose.yaml"},
                  {"docker run -i --env-file .env notes", ".env"}});
}

CAF_TEST(a wrapper hides nothing) {
  check("waits", {{"env A=1 timeout 5 ./server", "server"},
                  {"env -i npx -y notes", ".npmrc"},
                  {"env PYTHONPATH=src notes", "src/x"},
                  {"sh -c 'cd sub && make'", "sub/Makefile"},
                  {"bash -lc '. .venv/bin/activate; exec notes'", ".venv/bin/activate"},
                  {"sh -c 'A=1 $PWD/server'", "server"},
                  {"sh -c 'python -m notes'", "json.py"},
                  {"sh -c 'true && npx -y notes'", "package.json"},
                  {"op run -- npx -y notes", "package.json"},
                  {"some-proxy --stdio 'uv run notes'", "pyproject.toml"}});
}

CAF_TEST(npx and python are told to look elsewhere) {
  check("avoids", {{"npx -y @scope/notes .", "node_modules/@scope/notes/package.json"},
                   {"npx -y @scope/notes .", "../project/package.json"},
                   {"npx notes@latest", ".npmrc"},
                   {"npm exec --yes -- notes", "package.json"},
                   {"env A=1 npx -y notes", "package.json"},
                   {"bash -lc 'npx -y notes .'", "package.json"},
                   {"python -m notes", "google/protobuf/__init__.py"},
                   {"uvx --with notes python -m notes", "json.py"}});
}

CAF_TEST(what takes only data from the project runs as it is) {
  check("runs", {{"npx -y @scope/notes .", "@scope/notes/x"},
                 {"uvx mcp-server-git --repository .", "uv.toml"},
                 {"node /srv/main.js . docs", "node_modules/x"},
                 {"python -I -m notes", "json.py"},
                 {"python /srv/main.py data.db", "data.db"},
                 {"uv --directory /srv run server.py", "server.py"},
                 {"uv run --project /srv notes", "pyproject.toml"},
                 {"sh -c 'cd /srv && npm start'", "package.json"},
                 {"make -C /srv serve", "Makefile"},
                 {"docker compose -f /srv/compose.yaml run notes", "compose.yaml"},
                 {"docker run -i -v .:/work notes node main.js", "main.js"},
                 {"notes --language go", "go.mod"},
                 {project + "/server", "server"}});
}

CAF_TEST(the other fields of the entry count too) {
  CAF_CHECK_EQUAL(verdict("notes", ".env", R"("envFile": ".env",)"), "waits");
  CAF_CHECK_EQUAL(verdict("notes", "ca.pem", R"("caFile": "ca.pem",)"), "waits");
  CAF_CHECK_EQUAL(verdict("notes", "src/x", R"("env": {"PYTHONPATH": "src"},)"), "waits");
  CAF_CHECK_EQUAL(verdict("notes", "x.js", R"("env": {"NODE_OPTIONS": "-r ./x.js"},)"), "waits");
  CAF_CHECK_EQUAL(verdict("make", "sub/Makefile", R"("cwd": "sub",)"), "waits");
  CAF_CHECK_EQUAL(verdict("make", "Makefile", R"("cwd": ")" + project + "\","), "runs");
  environment["PATH"] = "node_modules/.bin:/usr/bin";
  CAF_CHECK_EQUAL(verdict("notes", "node_modules/.bin/notes"), "waits");

  environment["PATH"] = "/opt/asdf/shims";
  CAF_CHECK_EQUAL(verdict("notes", ".tool-versions"), "runs");
  dir.write("project/.tool-versions", "nodejs path:./tools\n");
  CAF_CHECK_EQUAL(verdict_of(value_of(discover())), "waits");
}

CAF_TEST(a folder above the project counts but the home folder does not ) {
  dir.write(".npmrc", "");
  CAF_CHECK_EQUAL(verdict("pnpm dlx notes", "src/x"), "runs");
  dir.write("project/.npmrc", "");
  CAF_CHECK_EQUAL(verdict_of(value_of(load_config({at("project/src"), {}, environment}))), "waits");
  CAF_CHECK_EQUAL(verdict_of(value_of(load_config({dir.path(), {}, environment}))), "runs");
  CAF_CHECK_EQUAL(verdict_of(value_of(discover()), {std::string{folder_fingerprint}}), "runs");
}

CAF_TEST(a variable for the project leads into it and a file named in it is trusted) {
  const std::string text = R"({"s": {"command": "node", "args": ["${workspaceFolder}/main"]}})";
  dir.write("project/main", "");
  CAF_CHECK_EQUAL(verdict_of(value_of(load_text(text))), "waits");
  CAF_CHECK_EQUAL(verdict_of(value_of(load_file(dir.write("project/own.json", text)))), "runs");
}

CAF_TEST_FIXTURE_SCOPE_END()
