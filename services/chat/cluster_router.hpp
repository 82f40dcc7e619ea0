#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "services/chat/client.hpp"

namespace troupe::services {

class runtime;

/// Sends each order to the member of the cluster that has its chat. A chat stays where it began,
/// in that member's store.
class cluster_chat_router final : public chat_client,
                                  public std::enable_shared_from_this<cluster_chat_router> {
 public:
  /// Offers this member's own desk to the others.
  cluster_chat_router(std::shared_ptr<runtime> member, std::shared_ptr<manager_connection> own);

  task ask(actors::chat_command command, handler done) override;
  const std::shared_ptr<strand>& continuations() const override { return own_->continuations(); }
  void close() override;

 private:
  using client_ptr = std::shared_ptr<manager_connection>;
  using client_handler = std::function<void(result<client_ptr>)>;
  class order;

  /// The way to one chat. While that is being found, orders wait, so that none overtakes another.
  struct route {
    client_ptr client;
    /// Where it was last found, if that was a node.
    std::string node;
    std::deque<std::shared_ptr<order>> waiting;
  };

  void locate(const std::string& chat, const std::string& node);
  void search(const std::string& chat, std::vector<client_ptr> candidates);
  void settle(const std::string& chat, const result<client_ptr>& found, const std::string& node);
  void list(const actors::chat_command& command, const handler& done);

  void connect(const std::string& node, const client_handler& done);
  /// Every desk in reach, with this member's last.
  void connect_all(const std::function<void(std::vector<client_ptr>)>& done);
  client_ptr client_of(const std::string& node, const actors::chat_manager_actor& manager);

  const std::shared_ptr<runtime> member_;
  const client_ptr own_;
  std::mutex mutex_;
  bool is_closed_ = false;
  std::map<std::string, client_ptr> clients_;
  /// Those of lines that were lost, which must still be closed.
  std::vector<client_ptr> retired_;
  std::map<std::string, route> routes_;
};

}  // namespace troupe::services
