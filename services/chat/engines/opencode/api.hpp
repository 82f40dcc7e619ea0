#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string>

#include "transports/http/client/client.hpp"
#include "transports/io/timer.hpp"

namespace troupe::services {

/// The HTTP client for one OpenCode server and one project. It lives on the reactor's thread, and
/// calls no handler once it is destroyed.
class opencode_api {
 public:
  struct response {
    /// 0 if there was no answer.
    int status = 0;
    /// Empty unless it is JSON.
    json_text body;
    /// What went wrong, worded to follow "OpenCode". Empty on success.
    std::string problem;
  };
  using handler = std::function<void(const response&)>;

  opencode_api(transports::reactor& io, protocol::url server, const std::string& password,
               const std::string& project_dir);

  void get(const std::string& path, handler done) { request("GET", path, {}, std::move(done)); }
  void post(const std::string& path, std::string body, handler done) {
    request("POST", path, std::move(body), std::move(done));
  }
  void patch(const std::string& path, std::string body, handler done) {
    request("PATCH", path, std::move(body), std::move(done));
  }

  std::shared_ptr<transports::http_exchange> stream(const std::string& path,
                                                    transports::http_handlers handlers);

 private:
  struct open_request {
    explicit open_request(transports::reactor& io) : limit(io) {}

    std::shared_ptr<transports::http_exchange> exchange;
    transports::timer limit;
    int status = 0;
    std::string body;
  };

  void request(const std::string& method, const std::string& path, std::string body, handler done);
  transports::http_request request_for(const std::string& method, const std::string& path) const;

  transports::reactor& io_;
  const protocol::url server_;
  const std::string authorization_;
  const std::string query_;
  const std::shared_ptr<transports::http_client> client_;
  std::list<open_request> open_;
};

}  // namespace troupe::services
