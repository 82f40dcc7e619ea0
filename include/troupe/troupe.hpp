#pragma once

// The whole API, apart from `<troupe/caf.hpp>` and `<troupe/testing.hpp>`. What holds for all:
//
// - A program that compiles against one release compiles and works against every later one.
//   Structs gain fields, at the end, and enums gain values: do not take them apart with structured
//   bindings, and give a `switch` a default. `detail` and the `impl` classes are not API.
// - An expected failure is an `error` in a `result`. Only where a contract says so is one thrown.
// - An operation on a server that does not exist fails with `unknown_server`, and one of a host or
//   a scope after that host's shutdown with `cancelled`.
// - A callback may call anything, but cannot wait; see `pending::get`. What it throws goes to its
//   host's log, if it has a host.
// - An object that was moved from may only be assigned to or destroyed.

#include <nlohmann/json.hpp>

#include <troupe/chat.hpp>
#include <troupe/chat_engine.hpp>
#include <troupe/cluster.hpp>
#include <troupe/config.hpp>
#include <troupe/gateway.hpp>
#include <troupe/host.hpp>
#include <troupe/local_server.hpp>
#include <troupe/models.hpp>
#include <troupe/scope.hpp>
#include <troupe/typed_tool.hpp>
