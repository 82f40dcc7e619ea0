// Configures a CMake sample as part of a project that has the program `my_host`.

import fs from "node:fs";

import { root } from "./markdown.js";
import { execute } from "./workshop.js";

export async function configureSample(workshop, text) {
  const folder = workshop.newFolder("cmake");
  const opening = `cmake_minimum_required(VERSION 3.25)
project(sample CXX)
add_executable(my_host main.cpp)
`;
  fs.writeFileSync(`${folder}/CMakeLists.txt`, opening + text);
  fs.writeFileSync(`${folder}/main.cpp`, "int main() {}\n");
  fs.symlinkSync(root, `${folder}/troupe`);
  if (text.includes("find_package"))
    await execute(["cmake", "--install", workshop.build, "--prefix", `${folder}/prefix`]);
  await execute([
    ...["cmake", "-S", folder, "-B", `${folder}/out`, "-G", "Ninja"],
    `-DCMAKE_PREFIX_PATH=${folder}/prefix`,
    `-DFETCHCONTENT_SOURCE_DIR_TROUPE=${root}`,
    "-DFETCHCONTENT_FULLY_DISCONNECTED=ON",
  ]);
}
