# An installation works for other projects after it has been moved.

# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"

cmake --install "$build" --prefix "$work/first"
mv first 'moved prefix'
prefix="$work/moved prefix"
keeper=$(find "$prefix" -name troupe-keeper)
library_dir=$(dirname "$(find "$prefix" -name libtroupe.so)")

# Only where a path begins, since a checkout in /troupe is also the end of other paths.
if grep -rlP "(-[IL]|(?<![\\w}.]))(\\Q$root\\E|\\Q$build\\E)" "$library_dir/cmake"; then
  fail "the CMake package names the checkout or the build folder"
fi

cp "$root/apps/examples/caf_application.cpp" .
build_consumer -DCMAKE_PREFIX_PATH="$prefix" -DCAF_SOURCE="$work/caf_application.cpp" -DUNIT_TEST=ON
expect_keeper "$keeper" consumer-build/consumer
expect_keeper "$keeper" env -C "$library_dir" LD_LIBRARY_PATH=. "$work/consumer-build/consumer"
expect_output $'counter is connected\ntotal: 42' consumer-build/caf_consumer "$server"

# The manual's links to the examples and headers hold, and the examples build where they are.
manual=$prefix/share/doc/troupe
links=$(grep -ohP '\]\(\K[^)#]*(examples/|include/troupe)[^)#]*' "$manual"/*.md)
while read -r link; do
  [[ -e $manual/$link ]] || fail "the installed manual links to $link, which is missing"
done <<<"$links"
cmake -S "$manual/examples" -B examples-build -G Ninja -DCMAKE_PREFIX_PATH="$prefix"
cmake --build examples-build --parallel 2 --target example-in_process_server
expect_output 'total: 42' examples-build/example-in_process_server
consumer-build/unit_test || fail "a unit test on <troupe/testing.hpp> failed"

# configures OPTION...: whether a project that needs troupe::troupe alone finds it.
configures() {
  cmake --fresh -S consumer -B other-build -G Ninja -DCMAKE_PREFIX_PATH="$prefix" "$@" &>log
}
configures -DCMAKE_DISABLE_FIND_PACKAGE_CAF=ON || fail "troupe::troupe needs CAF: $(cat log)"
mkdir other-json
cp -r /usr/include/nlohmann other-json
grep -rl NLOHMANN_JSON_VERSION_PATCH other-json |
  xargs sed -i -E 's/(NLOHMANN_JSON_VERSION_PATCH (!= )?)[0-9]+/\199/'
configures -DCMAKE_CXX_FLAGS="-I$work/other-json"
if cmake --build other-build &>log || ! grep -q 'another release of nlohmann_json' log; then
  fail "another nlohmann_json is not named as the cause: $(cat log)"
fi
sed -i 's/troupe 1\.0 /troupe 99 /' consumer/CMakeLists.txt
if configures || ! grep -q 'requested version "99"' log; then
  fail "the version is not checked: $(cat log)"
fi

# The command, through a link from elsewhere.
ln -s "$prefix/bin/troupe" link
cat >mcp.json <<END
{"mcpServers": {"counter": {"command": "$root/tests/packaging/note_keeper.sh",
                            "args": ["$work/command-keeper", "$server"]}}}
END
expect_output 42 ./link --config mcp.json call counter add amount=42
expect_output "$keeper" cat command-keeper

# So does the module that only a cluster loads.
./link cluster init certs hub
echo '{"nodes": {"absent": "127.0.0.1:1"}}' >nodes.json
expect_output 42 ./link --config mcp.json --config nodes.json --tls-dir certs/hub call counter add amount=42
if objdump -p "$library_dir/libtroupe.so" "$prefix/bin/troupe" | grep caf_io; then
  fail "every host would load the above"
fi
