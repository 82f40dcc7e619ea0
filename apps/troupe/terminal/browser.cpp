#include "apps/troupe/terminal/browser.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <vector>

#include "config/values/command_line.hpp"
#include "transports/os/background_program.hpp"
#include "transports/os/descriptor_limit.hpp"
#include "transports/threads/runtime_thread.hpp"

namespace troupe::cli {
namespace {

std::vector<std::string> browser_command(const std::string& link, const string_map& environment) {
  const auto value_of = [&](std::string_view name) {
    const auto found = environment.find(name);
    return found != environment.end() ? found->second : std::string{};
  };
  const auto browsers = value_of("BROWSER");
  const auto chosen = configuration::split_command_line(browsers.substr(0, browsers.find(':')));
  auto words = chosen ? *chosen : std::vector<std::string>{};
  if (words.empty() && value_of("DISPLAY").empty() && value_of("WAYLAND_DISPLAY").empty())
    return {};
  if (words.empty()) words = {"xdg-open"};
  const auto place = std::ranges::find(words, "%s");
  (place != words.end() ? *place : words.emplace_back()) = link;
  return words;
}

}  // namespace

bool open_in_browser(const std::string& link, const string_map& environment) {
  auto words = browser_command(link, environment);
  if (words.empty()) return false;
  const auto started = transports::start_program({std::move(words)});
  if (!started) return false;
  const pid_t child = *started;
  transports::give_original_limit_to(child);
  transports::start_runtime_thread("troupe-browser", [child] {
    waitpid(child, nullptr, 0);
  }).detach();
  return true;
}

}  // namespace troupe::cli
