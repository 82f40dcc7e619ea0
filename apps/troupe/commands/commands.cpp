#include "apps/troupe/commands/commands.hpp"

namespace troupe::cli {

const std::vector<command>& all_commands() {
  static const std::vector<command> all{commands::list(),
                                        commands::status(),
                                        commands::wait(),
                                        commands::tools(),
                                        commands::call(),
                                        commands::resources(),
                                        commands::read(),
                                        commands::prompts(),
                                        commands::prompt(),
                                        commands::reconnect(),
                                        commands::logs(),
                                        commands::calls(),
                                        commands::ps(),
                                        commands::add(),
                                        commands::remove(),
                                        commands::enable(),
                                        commands::disable(),
                                        commands::reload(),
                                        commands::config(),
                                        commands::trust(),
                                        commands::adopt(),
                                        commands::doctor(),
                                        commands::login(),
                                        commands::logout(),
                                        commands::scope(),
                                        commands::events(),
                                        commands::complete(),
                                        commands::chat(),
                                        commands::web(),
                                        commands::store(),
                                        commands::serve(),
                                        commands::token(),
                                        commands::attach(),
                                        commands::daemon_control(),
                                        commands::daemon_process(),
                                        commands::cluster_control(),
                                        commands::node(),
                                        commands::shell(),
                                        commands::demo(),
                                        commands::demo_server(),
                                        commands::help(),
                                        commands::exit()};
  return all;
}

}  // namespace troupe::cli
