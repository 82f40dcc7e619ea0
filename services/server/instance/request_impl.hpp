#pragma once

#include "services/server/instance/local_server_instance.hpp"

namespace troupe {

/// What the copies of a `request` share.
class request::impl {
 public:
  static request make(std::shared_ptr<impl> state) { return request{std::move(state)}; }

  /// Fails the call if it has not ended.
  ~impl();

  std::shared_ptr<serving::local_server_instance> owner;
  serving::call_ptr call;
  serving::handler_ptr target;
  std::string name;
  json_text arguments;
  std::atomic<bool> answered{false};
};

}  // namespace troupe
