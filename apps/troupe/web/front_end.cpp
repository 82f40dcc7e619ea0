#include "apps/troupe/web/front_end.hpp"

#include "apps/troupe/web/demo.hpp"
#include "services/web/page_request.hpp"

namespace troupe::cli {

web::front_end workspace_front_end() {
  const auto add_operations = [](web::operation_table& table) {
    add_server_edit_operations(table);
    add_server_use_operations(table);
  };
  return {embedded_assets(), add_operations, make_demo_engine()};
}

}  // namespace troupe::cli
