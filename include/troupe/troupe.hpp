#pragma once

#include <nlohmann/json.hpp>

#include <troupe/chat.hpp>
#include <troupe/chat_engine.hpp>
#include <troupe/cluster.hpp>
#include <troupe/config.hpp>
#include <troupe/gateway.hpp>
#include <troupe/host.hpp>
#include <troupe/local_server.hpp>
#include <troupe/scope.hpp>
