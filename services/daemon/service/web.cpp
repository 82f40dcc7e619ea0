// Answers `troupe web`.

#include "services/daemon/service/daemon_client_manager.hpp"
#include "services/daemon/service/handshake.hpp"

namespace troupe::daemon {

web::web_service& daemon_client_manager::workspace() {
  if (!web_)
    web_ = std::make_unique<web::web_service>(web::web_setup{*owner_, *chats_, activity_, budgets_,
                                                             setup_.environment, store_, setup_.log,
                                                             [this] { reload(); }, setup_.page});
  return *web_;
}

void daemon_client_manager::open_workspace(client_state& from, const control_record& hello) {
  const auto respond = [this, id = from.id](result<std::string> value, const char* key) {
    io_.post([this, id, key, value = std::move(value)] {
      const auto found = clients_.find(id);
      if (found == clients_.end()) return;
      if (!value) return refuse(found->second, value.error());
      found->second.connection->write(answer().add(key, *value).bytes());
    });
  };
  if (hello.has("stop"))
    return workspace().stop([respond](const result<bool>& was_serving) {
      respond(was_serving ? result<std::string>{*was_serving ? "1" : "0"} : was_serving.error(),
              "served");
    });
  workspace().open({{hello["listen"], hello["certificate"], hello["key"], hello["public_url"],
                     hello.has("plain_http")},
                    hello["project"],
                    environment_in(hello),
                    hello["demo_home"]},
                   [respond](result<std::string> link) { respond(std::move(link), "url"); });
}

}  // namespace troupe::daemon
