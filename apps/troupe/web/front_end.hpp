#pragma once

#include "services/web/web_service.hpp"

namespace troupe::cli {

/// What the daemon needs of this command in order to serve the workspace.
web::front_end workspace_front_end();

/// The built files of `apps/web/`, with `/index.html` first. The build generates this function.
std::span<const web::web_asset> embedded_assets();

/// The page's operations on servers, which share their code with the commands.
void add_server_edit_operations(web::operation_table& table);
void add_server_use_operations(web::operation_table& table);

}  // namespace troupe::cli
