#include <filesystem>

#include "apps/troupe/demo/servers.hpp"
#include "apps/troupe/web/demo.hpp"
#include "config/edit.hpp"
#include "config/file/rewrite.hpp"
#include "config/paths.hpp"
#include "protocol/json/array.hpp"

namespace troupe::cli {
namespace {

namespace fs = std::filesystem;

constexpr auto demo_project_name = "tea-shop";

constexpr auto demo_readme = R"(# Tea shop

A scratch project for `troupe web --demo`. Change whatever you like.

The cart's total is wrong. Ask the agent to **fix the total**.
)";

constexpr auto demo_page = R"(<!doctype html>
<html lang="en">
  <title>Tea shop</title>
  <link rel="stylesheet" href="style.css" />
  <h1>Tea shop</h1>
  <button id="add">Add green tea, $4</button>
  <p>Total: <output id="total">$0</output></p>
  <script type="module">
    import { total } from "./cart.js";
    const tea = { name: "Green tea", price: 4, quantity: 0 };
    document.querySelector("#add").addEventListener("click", () => {
      tea.quantity += 1;
      document.querySelector("#total").value = `$${total([tea])}`;
    });
  </script>
</html>
)";

constexpr auto demo_styles = R"(body {
  font: 18px/1.5 system-ui, sans-serif;
  margin: 3rem auto;
  max-width: 30rem;
}
)";

result<void> create_unless_there(const fs::path& file, const std::string& content) {
  if (std::error_code unknown; fs::exists(file, unknown)) return {};
  return configuration::rewrite_file(
      file, [&](const std::string&) -> result<std::string> { return content; });
}

/// The servers are this program, which may have moved since the last time.
result<void> configure_demo(const fs::path& home) {
  const auto file = home / "mcp.json";
  auto done = create_unless_there(file, R"({
  "defaultAccount": "demo",
  "accounts": { "demo": { "engine": "demo" } }
}
)");
  for (const auto& server : demo_config(home).servers) {
    const auto entry = protocol::object_writer{}
                           .string("command", server.command)
                           .raw("args", protocol::array_of(server.args))
                           .string("cwd", home.string())
                           .finish();
    const auto before = configuration::read_entry(file, server.name).value_or({});
    if (done && !protocol::json_view{before}["command"].is(server.command))
      done = configuration::put_entry(file, server.name, entry, before);
  }
  return done;
}

}  // namespace

result<void> prepare_demo(troupe::web::open_request& asked) {
  const auto store = configuration::store_path(asked.environment);
  if (!store) return store.error();
  const auto demo = fs::path{*store}.replace_filename("demo");
  const auto project = demo / demo_project_name;
  const auto cart =
      "/** What the items in a cart cost together. */\nexport function total(items) {\n" +
      std::string{demo_bug} + "\n}\n";
  for (const auto& [name, content] : {std::pair{"README.md", demo_readme},
                                      {"index.html", demo_page},
                                      {"style.css", demo_styles},
                                      {"cart.js", cart.c_str()}})
    if (auto made = create_unless_there(project / name, content); !made) return made;
  asked.project = project;
  asked.demo_home = demo / "home";
  return configure_demo(asked.demo_home);
}

bool is_demo_project(const std::string& project, const string_map& environment) {
  const auto home = environment.find("HOME");
  std::error_code unknown;
  return home != environment.end() && home->second.ends_with("/demo/home") &&
         fs::equivalent(fs::path{home->second}.replace_filename(demo_project_name), project,
                        unknown);
}

}  // namespace troupe::cli
