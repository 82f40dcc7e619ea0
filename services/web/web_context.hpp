#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>

#include "services/web/change_notifier.hpp"
#include "services/web/files/file_list.hpp"
#include "services/web/files/folder_watcher.hpp"
#include "services/web/project_hosts.hpp"
#include "transports/io/timer.hpp"
#include "transports/threads/thread_pool.hpp"

namespace troupe::web {

class page_listener;
class preview_browser;
class terminal_session;
class tunnel_session;

/// The parts of a running workspace, for its operations. Only `setup`, `gate`, `pool`, `hosts`,
/// `file_lists`, `data_folder`, `private_folder`, `watch_folder` and `announcer` may be used off
/// the reactor's thread.
struct web_context {
  explicit web_context(web_setup given);
  ~web_context();

  /// Runs `work` on the pool, and answers with the JSON that it gives or the error that it throws.
  void answer_from_pool(const request_ptr& asked, std::function<std::string()> work);
  /// The same for work that answers by itself, now or later. Neither begins once the request has
  /// been cancelled.
  void continue_on_pool(const request_ptr& asked, std::function<void()> work);
  /// Gives a function with which any thread can announce a change of that topic.
  std::function<void()> announcer(std::string topic);

  void watch_folder(std::string folder);
  /// The path of a folder in `data_folder`, which is made if it is missing.
  std::string private_folder(const std::string& name) const;

  /// The origins of the tunnels that lead to the workspace itself.
  std::vector<std::string> tunnel_origins() const;
  /// Where other people find the workspace, as far as that is known.
  std::string origin_for_others(const page_connection& asker) const;
  void on_presence_changed();
  void close_logged_out_pages();
  /// Stops listening, and ends what the pages have started, apart from chats.
  void stop_serving();

  const web_setup setup;
  /// The real path of the store's folder.
  const std::string data_folder;
  transports::reactor io;
  const std::shared_ptr<transports::closable_executor> gate;
  std::atomic<std::size_t> waiting_tasks{0};
  transports::thread_pool pool;
  operation_table operations;
  saved_state_file state;
  change_notifier changes;
  project_registry projects;
  project_hosts hosts;
  file_list_cache file_lists;
  std::unique_ptr<page_listener> listener;
  std::list<std::shared_ptr<page_connection>> pages;
  std::map<std::string, std::shared_ptr<terminal_session>> terminals;
  /// By project.
  std::map<std::string, std::shared_ptr<preview_browser>> previews;
  std::map<std::string, std::shared_ptr<tunnel_session>> tunnels;
  /// Each stops a program for which a thread of the pool waits.
  std::map<const void*, std::function<void()>> awaited_programs;
  folder_watcher folders;
  /// Closes the hosts some time after the last page has left.
  transports::timer idle_timer;
};

constexpr std::chrono::minutes owner_link_lifetime{15};

/// The time since 1970.
milliseconds wall_time();

/// A link that logs a browser in at `origin`, and shows it `project` unless that is empty.
std::string login_link(const std::string& origin, const std::string& project,
                       const std::string& secret);

}  // namespace troupe::web
