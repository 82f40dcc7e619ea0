#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "services/web/project_registry.hpp"

namespace troupe::web {

/// The host through which one person uses one project's servers. It is a client of the daemon like
/// any other, so a tool that the person tries never acts on an agent's state.
struct project_host {
  /// What Troupe has logged about each server. Thread-safe.
  class recent_log {
   public:
    void add(const log_record& record);
    std::vector<std::string> lines_about(const std::string& server) const;

   private:
    mutable std::mutex mutex_;
    std::map<std::string, std::vector<std::string>> lines_;
  };

  troupe::host host;
  std::uint64_t client = 0;
  std::string environment_digest;
  std::shared_ptr<recent_log> log;
  std::vector<subscription> subscriptions;
};

/// Opens those hosts when they are first needed. Thread-safe.
class project_hosts {
 public:
  explicit project_hosts(web_context& web) : web_(web) {}

  /// A viewer gets the owner's, and must only read it. Blocks, and throws `bad_result`.
  std::shared_ptr<project_host> of(const project_context& project, const person& who);

  void reload();
  /// Closes that person's, or with no id all.
  void close(const std::string& person_id = {});
  std::vector<std::string> describe() const;

 private:
  std::shared_ptr<project_host> open(const project_context& project, const person& who);

  web_context& web_;
  /// Is held while a host is opened, so that two requests do not open two.
  std::mutex opening_;
  mutable std::mutex mutex_;
  /// By person and project.
  std::map<std::pair<std::string, std::string>, std::shared_ptr<project_host>> hosts_;
  /// Far above the numbers of the control socket's clients.
  std::uint64_t last_client_ = std::uint64_t{1} << 32;
};

}  // namespace troupe::web
