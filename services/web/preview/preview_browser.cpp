#include "services/web/preview/preview_browser.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "protocol/http/url.hpp"
#include "protocol/text/digest.hpp"
#include "services/web/web_context.hpp"
#include "transports/process/find_program.hpp"

namespace troupe::web {
namespace {

constexpr std::size_t most_tabs = 20;
constexpr std::size_t most_crashes_a_minute = 3;

}  // namespace

std::string find_chromium(const string_map& environment) {
  for (const auto* name : {"chromium", "chromium-browser", "google-chrome", "google-chrome-stable"})
    if (auto found = transports::find_program(name, environment, "/"); !found.empty()) return found;
  return {};
}

preview_browser::preview_browser(web_context& web, const std::string& project)
    : web_(web),
      profile_(web.data_folder + "/preview/" + protocol::sha256_hex(project).substr(0, 32)),
      devtools_(web.io, {std::bind_front(&preview_browser::on_event, this),
                         std::bind_front(&preview_browser::on_crash, this),
                         [this] { web_.io.post([this] { start_if_awaited(); }); }}) {}

void preview_browser::open_tab(tab_handler done) {
  if (tabs_.size() + opening_count_ + awaiting_start_.size() >= most_tabs)
    return done(error{errc::limit, std::to_string(most_tabs) + " tabs are open; close one"});
  if (!devtools_.is_running()) {
    awaiting_start_.push_back(std::move(done));
    return start_if_awaited();
  }
  ++opening_count_;
  // In a window of its own, each tab goes on drawing.
  devtools_.call({}, "Target.createTarget", R"({"url":"about:blank","newWindow":true})",
                 [this, done = std::move(done)](const result<json_text>& made) {
                   --opening_count_;
                   if (!made) return done(made.error());
                   const auto found = std::ranges::find(
                       tabs_, protocol::json_view{*made}["targetId"].string().value_or(""),
                       &preview_tab::id);
                   if (found == tabs_.end())
                     return done(error{errc::server_error, "Chromium has opened no tab"});
                   failure_.clear();
                   make_current(*found);
                   // A navigation that overtook the tab's set-up would lose a part of it.
                   found->evaluate("0", [done, opened = &*found](const result<json_text>& ready) {
                     ready ? done(opened) : done(ready.error());
                   });
                 });
}

void preview_browser::start_if_awaited() {
  if (awaiting_start_.empty() || !devtools_.is_gone()) return;
  const auto chromium = web_.listener ? find_chromium(environment) : "";
  if (!chromium.empty()) {
    web_.private_folder("preview");
    devtools_.start(chromium, profile_, environment);
    devtools_.call({}, "Target.setDiscoverTargets",
                   R"({"discover":true,"filter":[{"type":"page"}]})");
    devtools_.call(
        {}, "Target.setAutoAttach",
        R"({"autoAttach":true,"waitForDebuggerOnStart":true,"flatten":true,"filter":[{"type":"page"}]})");
    devtools_.call({}, "Browser.setDownloadBehavior", R"({"behavior":"deny"})");
    start_encoder();
  }
  for (auto& done : std::exchange(awaiting_start_, {})) {
    if (devtools_.is_running())
      open_tab(std::move(done));
    else
      done(error{errc::config, !web_.listener     ? "the preview needs `troupe web`"
                               : chromium.empty() ? "no Chromium is on the PATH"
                                                  : failure_});
  }
}

/// WebCodecs needs a secure context, which a file is.
void preview_browser::start_encoder() {
  devtools_.call({}, "Target.createBrowserContext", "{}", [this](const result<json_text>& made) {
    if (!made) return;
    encoder_context_ = protocol::json_view{*made}["browserContextId"].string().value_or("");
    const auto page = profile_ + "/encoder.html";
    std::ofstream{page} << "<!doctype html>\n";
    std::string url = "file://";
    for (const auto& name : std::filesystem::path{page}.relative_path())
      url += '/' + protocol::percent_encode(name.string());
    devtools_.call({}, "Target.createTarget",
                   protocol::object_writer{}
                       .string("url", url)
                       .string("browserContextId", encoder_context_)
                       .str());
  });
}

void preview_browser::on_attached(protocol::json_view params) {
  const auto info = params["targetInfo"];
  const auto session = params["sessionId"].string().value_or("");
  const auto id = info["targetId"].string().value_or("");
  if (info["browserContextId"].is(encoder_context_)) {
    encoder_ = session;
    return devtools_.call(session, "Runtime.runIfWaitingForDebugger");
  }
  if (tabs_.size() >= most_tabs) return close_tab(id);
  auto& added = tabs_.emplace_back(web_.io, devtools_, id, session, encoder_,
                                   [this] { web_.changes.announce("preview"); });
  added.on_target_info(info);
  make_current(added);
}

void preview_browser::on_event(const std::string& method, const std::string& session,
                               protocol::json_view params) {
  if (const auto found = std::ranges::find(tabs_, session, &preview_tab::session);
      found != tabs_.end()) {
    found->on_event(method, params);
  } else if (method == "Target.attachedToTarget") {
    on_attached(params);
  } else if (method == "Target.targetInfoChanged") {
    for (auto& each : tabs_)
      if (params["targetInfo"]["targetId"].is(each.id)) each.on_target_info(params["targetInfo"]);
  } else if (method == "Target.detachedFromTarget") {
    const auto ended = params["sessionId"].string().value_or("?");
    if (ended == encoder_) encoder_.clear();
    devtools_.fail_calls(ended, {errc::usage, "that tab has been closed"});
    if (tabs_.remove_if([&](const preview_tab& each) { return each.session == ended; }) == 0)
      return;
    if (tabs_.empty() && opening_count_ == 0) return close();
    web_.changes.announce("preview");
  }
}

void preview_browser::on_crash(const std::string& cause) {
  const auto now = std::chrono::steady_clock::now();
  std::erase_if(crashes_, [&](auto when) { return now - when > std::chrono::minutes{1}; });
  crashes_.push_back(now);
  failure_ = cause;
  for (const auto& each : tabs_)
    if (crashes_.size() <= most_crashes_a_minute)
      awaiting_start_.emplace_back([url = each.url()](const result<preview_tab*>& opened) {
        if (opened && url.starts_with("http")) (*opened)->navigate(url, [](const auto&) {});
      });
  tabs_.clear();
  encoder_.clear();
  web_.changes.announce("preview");
}

preview_tab& preview_browser::tab(const std::string& id) {
  const auto found = std::ranges::find(tabs_, id.empty() ? current_ : id, &preview_tab::id);
  if (found != tabs_.end()) return *found;
  if (id.empty() && !tabs_.empty()) return tabs_.back();
  refuse(errc::usage, id.empty() ? "no tab is open" : "that tab has been closed");
}

void preview_browser::make_current(const preview_tab& chosen) {
  if (std::exchange(current_, chosen.id) != chosen.id) web_.changes.announce("preview");
}

void preview_browser::close_tab(const std::string& id) {
  devtools_.call({}, "Target.closeTarget", protocol::object_writer{}.string("targetId", id).str());
}

void preview_browser::close() {
  for (const auto& done : std::exchange(awaiting_start_, {}))
    done(error{errc::cancelled, "the preview was closed"});
  devtools_.stop();
  tabs_.clear();
  encoder_.clear();
  web_.changes.announce("preview");
}

protocol::object_writer preview_browser::describe() const {
  protocol::object_writer about;
  about.raw("tabs", protocol::array_of(tabs_, [](const preview_tab& each) { return each.json(); }))
      .string("current", current_)
      .string("failure", failure_);
  return about;
}

}  // namespace troupe::web
