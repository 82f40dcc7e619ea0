#include "config/launchers/guard.hpp"

#include <unistd.h>

#include <utility>
#include "config/file/read.hpp"
#include "config/launchers/launchers.hpp"
#include "config/values/variables.hpp"
#include "config/values/word_list.hpp"
#include "protocol/text/ascii.hpp"

namespace troupe::configuration {
namespace {

/// Where programs, libraries and modules are looked for. An empty part means the working directory.
constexpr std::string_view search_variables =
    "PATH,LD_LIBRARY_PATH,LD_PRELOAD,PYTHONPATH,PYTHONHOME,NODE_PATH,CLASSPATH,PERL5LIB,RUBYLIB,"
    "BASH_ENV";

constexpr std::string_view code_extensions =
    ".js,.mjs,.cjs,.jsx,.ts,.mts,.cts,.tsx,.py,.pyz,.sh,.bash,.rb,.pl,.php,.lua,.go,.jar,.java,"
    ".dll,.exs,.jl,.R,.wasm,.whl,.tgz";

/// Stands for `-c CODE` and `-m MODULE`, without the working directory in `sys.path`.
/// `PYTHONSAFEPATH` does that from Python 3.11 on, and is not meant for the server's children.
constexpr std::string_view python_prologue =
    "import sys; sys.path[:] = filter(None, sys.path); import os, runpy; "
    "del os.environ['PYTHONSAFEPATH']; ";
constexpr std::string_view python_code = "exec(sys.argv.pop(1))";
constexpr std::string_view python_module =
    "runpy.run_module(sys.argv.pop(1), run_name='__main__', alter_sys=True)";

/// How a command is reached from the launch.
struct command_context {
  project_file_lookup folder;
  /// Whether its words are the last of the launch's own.
  bool is_editable = true;
  /// Whether it gets the launch's working directory and variables, and nothing else needs them.
  bool is_movable = true;
  int depth = 0;

  command_context nested(bool editable, bool movable) const {
    return {folder, is_editable && editable, is_movable && movable, depth + 1};
  }
};

std::string_view value_in(const string_map& environment, std::string_view name) {
  const auto found = environment.find(name);
  return found == environment.end() ? std::string_view{} : std::string_view{found->second};
}

/// Follows a command line through its wrappers, and checks each launcher in it.
class launcher_trust_checker {
 public:
  launcher_trust_checker(protocol::launch& launch, const resolve_context& context)
      : launch_(launch), context_(context) {}

  project_code run(const project_file_lookup& folder) && {
    for (const auto name : split(search_variables, ",")) clean_search_path(name, folder);
    check_version_managers(folder);
    if (const auto options = value_in(launch_.environment, "NODE_OPTIONS"); !options.empty())
      check_script("node " + std::string{options}, {folder, false, false});
    auto words = launch_.args;
    words.insert(words.begin(), launch_.command);
    check_command(words, {folder});
    return std::move(found_);
  }

 private:
  void require_trust(std::string path) {
    if (!path.empty() && !found_.needs_trust) found_ = {std::move(path), true};
  }

  void note_avoided(std::string path) {
    if (found_.path.empty()) found_.path = std::move(path);
  }

  /// What the user's shell put there is dropped. What the entry put there, it needs.
  void clean_search_path(std::string_view name, const project_file_lookup& folder) {
    const auto variable = launch_.environment.find(name);
    if (variable == launch_.environment.end()) return;
    const auto inherited = split(value_in(context_.environment, name), ":");
    const bool is_path = name == "PATH" && launch_.command.find('/') == std::string::npos;
    std::string kept;
    std::string program_in_project;
    bool has_program = false;
    for (const auto part : split(variable->second, ":")) {
      if (std::ranges::count(inherited, part) == 0) require_trust(folder.file(part));
      const auto program = std::string{part} + '/' + launch_.command;
      const bool is_library = name == "LD_PRELOAD" && part.find('/') == std::string_view::npos;
      if (part.starts_with('/') || is_library || !folder.follows_project(part)) {
        kept.append(kept.empty() ? "" : ":").append(part);
        has_program = has_program || (is_path && access(program.c_str(), X_OK) == 0);
      } else if (is_path && program_in_project.empty()) {
        program_in_project = folder.file(program);
      }
    }
    if (!has_program) require_trust(program_in_project);
    if (kept == variable->second && (!kept.empty() || name != "PATH")) return;
    note_avoided(".");
    if (kept.empty())
      launch_.environment.erase(variable);
    else
      variable->second = std::move(kept);
  }

  /// Their shims run whichever interpreter a file in the project points to.
  void check_version_managers(const project_file_lookup& folder) {
    const auto path = value_in(launch_.environment, "PATH");
    if (path.find("volta/bin") != std::string_view::npos)
      require_trust(folder.nearest(".volta/hooks.json"));
    if (path.find("/shims") == std::string_view::npos) return;
    for (const auto* name :
         {".tool-versions", ".python-version", ".node-version", ".ruby-version"}) {
      const auto file = folder.nearest(name);
      if (file.empty()) continue;
      const auto content = read_file(folder.absolute(file));
      if (!content) continue;
      for (const auto line : split(content->bytes, "\n"))
        if (const auto text = line.substr(0, line.find('#'));
            text.find("path:") != std::string_view::npos ||
            text.find("..") != std::string_view::npos)
          require_trust(file);
    }
  }

  void check_command(word_span words, const command_context& site) {
    constexpr int most_wrappers = 8;
    if (words.empty() || found_.needs_trust) return;
    if (site.depth > most_wrappers) return require_trust(site.folder.file("."));
    // The name of a scoped package has a slash too.
    if (const auto& program = words.front();
        program.find('/') != std::string::npos && (site.depth == 0 || !program.starts_with('@')))
      require_trust(site.folder.file(program));
    const auto call = parse_launcher(words);
    if (call.program == nullptr) return check_arguments(words.subspan(1), site);

    auto inner = site;
    if (const auto* option = call.option(call.program->directory_options)) {
      inner.folder = site.folder.entering(option->value);
      inner.is_movable = false;
    }
    check_options(call, inner.folder);
    check_operands(call, words, inner);
  }

  void check_options(const launcher_call& call, const project_file_lookup& folder) {
    for (const auto& assignment : call.assignments) check_assignment(assignment, folder);
    for (const auto& [name, value] : call.options) {
      // Permissions and mounts name data.
      if (is_listed(name, call.program->directory_options) || name.starts_with("--allow") ||
          name.starts_with("--deny") || is_listed(name, "--volume,--mount,m,c"))
        continue;
      for (const auto part : split(value, ":"))
        require_trust(folder.file(part.substr(0, part.find_first_of("[*"))));
    }
    const auto* other_project = call.option(call.program->project_options);
    if (call.program->kind != launcher_kind::npx &&
        (other_project == nullptr || folder.follows_project(other_project->value)))
      require_trust(folder.nearest(call.program->files));
  }

  void check_assignment(std::string_view assignment, const project_file_lookup& folder) {
    const auto name = assignment.substr(0, assignment.find('='));
    const auto value = assignment.substr(name.size() + 1);
    if (name == "NODE_OPTIONS") check_script("node " + std::string{value}, {folder, false, false});
    if (is_listed(name, search_variables))
      for (const auto part : split(value, ":")) require_trust(folder.file(part));
  }

  void check_operands(const launcher_call& call, word_span words, const command_context& site) {
    const auto operands = call.operands;
    switch (call.program->kind) {
      case launcher_kind::wrapper:
        if (const auto* line = call.option("-S,--split-string"))
          check_script(std::string{line->value}, site.nested(false, false));
        // `env -i` and `env -u` would take away the variables that a change relies on.
        return call.option("-,-i,--ignore-environment,-u,--unset") == nullptr
                   ? check_command(operands, site.nested(true, true))
                   : check_command(operands, site.nested(false, false));
      case launcher_kind::shell:
        if (call.option("c") != nullptr && !operands.empty()) {
          check_script(operands.front(), site.nested(false, true));
          return check_arguments(operands.subspan(1), site);
        }
        return check_script_file(operands, site);
      case launcher_kind::runner:
        // `npm --prefix DIR exec` still puts the working directory's programs on the `PATH`.
        if (call.program->names == "npm" && std::ranges::any_of(words, [](const std::string& word) {
              return is_listed(word, "exec,x");
            }))
          require_trust(site.folder.nearest("node_modules"));
        check_package(operands, site.folder);
        return check_command(operands, site.nested(true, false));
      case launcher_kind::npx:
        return check_npx(call, site);
      case launcher_kind::python:
        return check_python(call, words, site);
      case launcher_kind::node:
        check_node_modules(call, site.folder);
        return check_script_file(operands, site);
      case launcher_kind::interpreter:
        if (is_listed("uv", call.program->names) && call.option("-m,--module") != nullptr)
          require_trust(site.folder.python_module());
        return check_script_file(operands, site);
      case launcher_kind::opaque:
        return check_env_files(operands, site.folder);
    }
  }

  void check_script_file(word_span operands, const command_context& site) {
    if (operands.empty()) return;
    for (const auto* ending : {"", ".js", ".node"})
      require_trust(site.folder.file(operands.front() + ending));
    auto java_class = operands.front();
    std::ranges::replace(java_class, '.', '/');
    require_trust(site.folder.file(java_class + ".class"));
    // For `uv run` and the like, the operand may also be a program.
    check_command(operands, site.nested(true, false));
  }

  void check_package(word_span operands, const project_file_lookup& folder) {
    if (operands.empty()) return;
    std::string_view package = operands.front();
    if (package.starts_with("file:")) return require_trust(folder.file(package.substr(5)));
    if (package.starts_with('.'))
      require_trust(folder.file(package.substr(0, package.find_first_of("[#"))));
    check_code_file(package, folder);
  }

  void check_code_file(std::string_view word, const project_file_lookup& folder) {
    word.remove_prefix(word.find('=') + 1);
    // As in `fastmcp run server.py:app`.
    word = word.substr(0, word.find(':'));
    if (const auto dot = word.rfind('.');
        dot != std::string_view::npos && is_listed(word.substr(dot), code_extensions))
      require_trust(folder.file(word));
  }

  void check_env_files(word_span words, const project_file_lookup& folder) {
    constexpr std::string_view joined = "--env-file=";
    for (std::size_t index = 0; index < words.size(); ++index) {
      if (words[index].starts_with(joined))
        require_trust(folder.file(words[index].substr(joined.size())));
      if (index > 0 && words[index - 1] == "--env-file") require_trust(folder.file(words[index]));
    }
  }

  /// A program that is not known may be a wrapper or an interpreter.
  void check_arguments(word_span words, const command_context& site) {
    check_env_files(words, site.folder);
    for (std::size_t index = 0; index < words.size(); ++index) {
      const auto& word = words[index];
      const auto rest = words.subspan(index);
      const std::string_view previous = index > 0 ? words[index - 1] : std::string_view{};
      const bool is_value = previous.starts_with("--") && previous != "--" &&
                            previous.find('=') == std::string_view::npos;
      const bool is_name = !word.starts_with('.') && word.find('/') == std::string::npos;
      if ((previous == "--" && word != ".") ||
          (!is_value && is_name && parse_launcher(rest).program != nullptr))
        return check_command(rest, site.nested(false, false));
      check_code_file(word, site.folder);
      if (word.find(' ') != std::string::npos) check_script(word, site.nested(false, false));
    }
  }

  void check_script(const std::string& script, command_context site) {
    const auto commands = commands_in_script(script);
    site.is_movable = site.is_movable && commands.size() == 1 &&
                      script.find_first_of("<>*?`(") == std::string::npos &&
                      script.find("PWD") == std::string::npos;
    for (word_span words : commands) {
      for (; !words.empty(); words = words.subspan(1)) {
        const std::string_view word = words.front();
        if (!word.substr(variable_name_length(word)).starts_with('=')) break;
        check_assignment(word, site.folder);
      }
      if (!words.empty() && words.front() == "cd") {
        site.folder = site.folder.entering(words.size() > 1 ? words.back() : "~");
      } else if (!words.empty() && words.front() == "export") {
        for (const auto& word : words)
          if (word.find('=') != std::string::npos) check_assignment(word, site.folder);
      } else {
        check_command(words, site);
      }
    }
  }

  /// A module that is named on the command line is looked for from the working directory.
  void check_node_modules(const launcher_call& call, const project_file_lookup& folder) {
    for (const auto& [name, value] : call.options) {
      if (!is_listed(name,
                     "-r,--require,--import,--loader,--experimental-loader,-e,--eval,-p,"
                     "--print,--run") ||
          value.starts_with('/') || value.starts_with("file:///"))
        continue;
      require_trust(folder.nearest("node_modules,package.json"));
      for (const auto part : split(value, "\"'`"))
        if (part.starts_with("./") || part.starts_with("../")) require_trust(folder.file("."));
    }
  }

  /// `--prefix` would not do: npm also puts each `node_modules/.bin` from the working directory
  /// upwards on the `PATH`. So it runs in `/`, and its script shell goes back to the project.
  void check_npx(const launcher_call& call, const command_context& site) {
    const auto& folder = site.folder;
    check_package(call.operands, folder);
    if (const auto* script = call.option("-c,--call"))
      check_script(std::string{script->value}, site.nested(false, false));
    check_command(call.operands, site.nested(false, false));
    auto local = folder.nearest(call.program->files);
    if (local.empty()) return;
    // Without --yes the project's copy may be meant, and the registry's may be a stranger's.
    if (call.option("-y,--yes") == nullptr && !call.operands.empty()) {
      const auto& name = call.operands.front();
      require_trust(folder.nearest("node_modules/.bin/" + name + ",node_modules/" + name));
    }
    if (!site.is_movable || call.option("-w,--workspace,--workspaces,--script-shell") != nullptr)
      return require_trust(std::move(local));
    note_avoided(std::move(local));
    auto& variables = launch_.environment;
    std::erase_if(variables, [](const auto& each) {
      return is_listed(protocol::lower_case(each.first),
                       "npm_config_script_shell,npm_config_script-shell");
    });
    variables["npm_config_script_shell"] = context_.script_shell;
    variables["TROUPE_SERVER_DIR"] = std::exchange(launch_.cwd, "/");
  }

  void check_python(const launcher_call& call, word_span words, const command_context& site) {
    const auto* source = call.option("m,c");
    if (source == nullptr) return check_script_file(call.operands, site);
    check_arguments(call.operands, site);
    if (call.option("I,P") != nullptr) return;
    auto module = site.folder.python_module();
    if (!site.is_editable) return require_trust(std::move(module));
    if (module.empty()) return;
    note_avoided(std::move(module));

    std::vector<std::string> args{launch_.args.begin(), launch_.args.end() - std::ssize(words) + 1};
    for (const auto& [name, value] : call.options) {
      if (name.data() == source->name.data()) break;
      args.push_back((name.starts_with('-') ? "" : "-") + std::string{name});
      if (!value.empty()) args.emplace_back(value);
    }
    args.emplace_back("-c");
    args.emplace_back(python_prologue).append(source->name == "m" ? python_module : python_code);
    args.emplace_back(source->value);
    args.insert(args.end(), call.operands.begin(), call.operands.end());
    launch_.args = std::move(args);
    launch_.environment["PYTHONSAFEPATH"] = "1";
  }

  protocol::launch& launch_;
  const resolve_context& context_;
  project_code found_;
};

}  // namespace

string_map variables_that_find_code(string_map environment) {
  std::erase_if(environment, [](const auto& each) {
    return !is_listed(each.first, search_variables) && !is_listed(each.first, "HOME,NODE_OPTIONS");
  });
  return environment;
}

project_code keep_project_code_out(protocol::launch& launch, const project_file_lookup& folder,
                                   const resolve_context& context) {
  return launcher_trust_checker{launch, context}.run(folder);
}

}  // namespace troupe::configuration
