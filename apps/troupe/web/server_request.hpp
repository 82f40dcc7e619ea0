#pragma once

#include "apps/troupe/session/configured_servers.hpp"
#include "services/web/web_context.hpp"

namespace troupe::cli {

/// What an operation on a project's servers works with. It is made on the pool, so its members may
/// block. Each throws `bad_result`.
struct server_request {
  troupe::host& host() const { return opened->host; }
  std::string server() const { return asked->text("server"); }
  result<configured_servers> entries() const {
    return configured_servers::of(load_config(asked->project.sources()), workspace.setup.store);
  }

  web::web_context& workspace;
  const web::request_ptr asked;
  const std::shared_ptr<web::project_host> opened;
};

/// A row of the operations' table that runs `Run` on the pool.
template <void (*Run)(const server_request&)>
web::operation server_operation(web::role least) {
  return {least, web::operation::subject::project,
          [](web::web_context& workspace, const web::request_ptr& asked) {
            workspace.continue_on_pool(asked, [&workspace, asked] {
              Run({workspace, asked, workspace.hosts.of(asked->project, asked->who)});
            });
          }};
}

}  // namespace troupe::cli
