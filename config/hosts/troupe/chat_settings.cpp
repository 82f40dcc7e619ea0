#include "config/hosts/troupe/format.hpp"

namespace troupe::configuration {
namespace {

void read_protocol(const field& source, engine_settings& target) {
  if (!source.value().is("acp")) source.fail(R"(must be "acp")");
  source.read(target.protocol);
}

constexpr field_rule<engine_settings> engine_rules[] = {
    {"protocol", read_protocol},
    {"command", into<&engine_settings::command>},
    {"args", into<&engine_settings::args>},
    {"env", into<&engine_settings::env>},
    {"model", into<&engine_settings::model>},
    {"projectSettings", into<&engine_settings::project_settings>},
    {"startupTimeoutMs", into<&engine_settings::startup_timeout>},
    {"cancelTimeoutMs", into<&engine_settings::cancel_timeout>},
    {"idleTimeoutMs", into<&engine_settings::idle_timeout>},
    {"silenceTimeoutMs", into<&engine_settings::silence_timeout>},
};

constexpr field_rule<account_settings> account_rules[] = {
    {"engine", into<&account_settings::engine>},
    {"env", into<&account_settings::env>},
};

constexpr field_rule<checkpoint_settings> checkpoint_rules[] = {
    {"enabled", into<&checkpoint_settings::enabled>},
    {"maxBytes", into<&checkpoint_settings::max_bytes>},
    {"maxFileBytes", into<&checkpoint_settings::max_file_bytes>},
};

}  // namespace

void read_checkpoints(const field& source, settings& target) {
  read_members(source, checkpoint_fields(), target.checkpoints);
}

void read_engines(const field& source, settings& target) {
  for (const auto& engine : source.members())
    read_members(engine, engine_fields(), target.engines[engine.key()]);
}

void read_accounts(const field& source, settings& target) {
  for (const auto& account : source.members())
    read_members(account, account_fields(), target.accounts[account.key()]);
}

field_table<engine_settings> engine_fields() {
  return engine_rules;
}

field_table<checkpoint_settings> checkpoint_fields() {
  return checkpoint_rules;
}

field_table<account_settings> account_fields() {
  return account_rules;
}

}  // namespace troupe::configuration
