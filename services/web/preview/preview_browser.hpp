#pragma once

#include <functional>
#include <list>
#include <string>
#include <vector>

#include <troupe/local_server.hpp>

#include "services/web/preview/preview_tab.hpp"

namespace troupe::web {

/// The Chromium on the `PATH`; empty if there is none.
std::string find_chromium(const string_map& environment);

/// One project's Chromium, with a profile of its own. It runs while it has a tab, and after a crash
/// it is started again with the same addresses. Lives on the reactor's thread, as long as the
/// workspace.
class preview_browser {
 public:
  using tab_handler = std::function<void(const result<preview_tab*>&)>;

  preview_browser(web_context& web, const std::string& project);

  /// Opens an empty tab, which becomes the current one.
  void open_tab(tab_handler done);
  /// An empty `id` means the current one. Throws `bad_result` if there is no such tab.
  preview_tab& tab(const std::string& id);
  void make_current(const preview_tab& chosen);
  void close_tab(const std::string& id);
  void close();

  bool has_tabs() const { return !tabs_.empty(); }
  /// `tabs`, `current` and `failure`.
  protocol::object_writer describe() const;

  /// For the next start.
  string_map environment;

 private:
  void start_if_awaited();
  void start_encoder();
  void on_event(const std::string& method, const std::string& session, protocol::json_view params);
  void on_attached(protocol::json_view params);
  void on_crash(const std::string& cause);

  web_context& web_;
  const std::string profile_;
  devtools_connection devtools_;
  /// The browser context and the session of the page that encodes video.
  std::string encoder_context_;
  std::string encoder_;
  std::list<preview_tab> tabs_;
  std::string current_;
  /// These wait for Chromium to start, and are counted in `opening_count_` until they have a tab.
  std::vector<tab_handler> awaiting_start_;
  std::size_t opening_count_ = 0;
  std::vector<protocol::time_point> crashes_;
  std::string failure_;
};

/// The in-process server `preview`, through which an agent uses the browser's tabs.
local_server make_preview_server(web_context& web, preview_browser& browser);

}  // namespace troupe::web
