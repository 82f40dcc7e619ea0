#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "apps/troupe/session/command_context.hpp"

namespace troupe::cli {

/// Parses and runs one command, prints its failure if it has one, and returns its exit status.
int run_command(command_context& current, const std::vector<std::string>& words);

/// The same for a line as the shell reads it. A blank line or a comment succeeds.
int run_line(command_context& current, std::string_view line);

/// Prints the help for one command, or the overview if `target` is null. Gives the exit status.
int print_help(command_context& current, const command* target);

/// The whole program, given its arguments without its own name.
int run_program(const std::vector<std::string>& arguments);

}  // namespace troupe::cli
