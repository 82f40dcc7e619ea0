#pragma once

#include <functional>
#include <memory>
#include <string>

#include "protocol/web/access_list.hpp"
#include "transports/process/piped_child.hpp"

namespace troupe::web {

/// One of Cloudflare's quick tunnels: `cloudflared` under the keeper, until its time is up. If that
/// ends early it is started again, five times at most, and then has another address. Lives on the
/// reactor's thread.
class tunnel_session : public std::enable_shared_from_this<tunnel_session> {
 public:
  struct description {
    std::string id;
    std::string project;
    person opened_by;
    std::uint64_t port = 0;
    bool is_workspace = false;
    /// Since 1970.
    milliseconds expires{0};
  };

  tunnel_session(transports::reactor& io, description described, protocol::launch cloudflared,
                 std::function<void()> on_change);

  void start();
  void close();

  /// Empty unless it is connected.
  const std::string& url() const { return url_; }
  std::string json() const;

  const description about;

 private:
  void launch();
  void on_log(std::string_view bytes);
  void on_exit(const transports::connection_end& how);
  void check_expiry();
  void end(std::string cause);

  transports::reactor& io_;
  const protocol::launch program_;
  const std::function<void()> on_change_;
  std::weak_ptr<transports::piped_child> child_;
  /// The end of what this run has printed.
  std::string log_;
  std::string announced_url_;
  std::string url_;
  std::string end_cause_;
  int restart_count_ = 0;
  transports::timer restart_;
  transports::timer expiry_;
};

}  // namespace troupe::web
