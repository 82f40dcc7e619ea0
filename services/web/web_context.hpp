#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>

#include "services/web/change_notifier.hpp"
#include "services/web/files/file_list.hpp"
#include "services/web/project_hosts.hpp"
#include "transports/io/timer.hpp"
#include "transports/threads/thread_pool.hpp"

namespace troupe::web {

class page_listener;
class terminal_session;

/// The parts of a running workspace, for its operations. Only `setup`, `gate`, `pool`, `hosts`,
/// `file_lists` and `announcer` may be used off the reactor's thread.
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

  /// Where other people find the workspace, as far as that is known.
  std::string origin_for_others(const page_connection& asker) const;
  void on_presence_changed();
  void close_logged_out_pages();
  /// Stops listening, and ends what the pages have started, apart from chats.
  void stop_serving();

  const web_setup setup;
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
  /// Closes the hosts some time after the last page has left.
  transports::timer idle_timer;
};

/// The time since 1970.
milliseconds wall_time();

/// A link that logs a browser in at `origin`, and shows it `project` unless that is empty.
std::string login_link(const std::string& origin, const std::string& project,
                       const std::string& secret);

}  // namespace troupe::web
