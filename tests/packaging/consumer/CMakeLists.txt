# Somebody else's project. Gets Troupe from TROUPE_URL, TROUPE_FOLDER or the installed package.

cmake_minimum_required(VERSION 3.25)
project(consumer VERSION 7 LANGUAGES CXX)

function(describe_settings out)
  get_directory_property(options COMPILE_OPTIONS)
  set(text "${options}")
  foreach(name IN ITEMS BUILD_TYPE CXX_COMPILER_LAUNCHER CXX_FLAGS CXX_STANDARD MODULE_PATH
                        POSITION_INDEPENDENT_CODE RUNTIME_OUTPUT_DIRECTORY UNITY_BUILD)
    string(APPEND text " ${name}=${CMAKE_${name}}")
  endforeach()
  set(${out} "${text}" PARENT_SCOPE)
endfunction()

describe_settings(before)
if(TROUPE_URL)
  include(FetchContent)
  FetchContent_Declare(troupe GIT_REPOSITORY "${TROUPE_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(troupe)
elseif(TROUPE_FOLDER)
  add_subdirectory("${TROUPE_FOLDER}" troupe)
else()
  find_package(troupe 1.0 REQUIRED)
endif()
describe_settings(after)
if(NOT before STREQUAL after)
  message(FATAL_ERROR "Troupe changed this project's settings from\n${before}\nto\n${after}")
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE troupe::troupe)

if(UNIT_TEST)
  add_executable(unit_test unit_test.cpp)
  target_link_libraries(unit_test PRIVATE troupe::troupe)
endif()

if(CAF_SOURCE)
  add_executable(caf_consumer "${CAF_SOURCE}")
  target_link_libraries(caf_consumer PRIVATE troupe::caf)
endif()
