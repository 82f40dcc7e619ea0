// Compiles C++ samples as one program, since the headers take longer than all of them together.

import fs from "node:fs";

import { root } from "./markdown.js";
import { execute } from "./workshop.js";

const includePattern = /^#include .*$/gm;

/** A sample with `main` is a program. Any other is a function's body, and may use a ready `host`. */
function asNamespace({ where, text }, index) {
  const [file, line] = where.split(":");
  const code = `#line ${Number(line) + 1} "${file}"\n${text.replace(includePattern, "")}`;
  // Only the real `main` may leave out its `return`.
  if (code.includes("int main()"))
    return `namespace sample_${index} {\n${code.replace(/}\s*$/, "return 0; }")}\n}`;
  const host = /[\w>] host( =|[{;])/.test(code)
    ? ""
    : 'troupe::host host{troupe::load_config(".").value()}; host.wait_ready().get().value();';
  return `namespace sample_${index} { int main() { ${host}\n${code}return 0; } }`;
}

function asUnit(blocks) {
  const includes = blocks.flatMap(({ text }) => text.match(includePattern) ?? []);
  return [
    ...new Set(["#include <iostream>", "#include <troupe/troupe.hpp>", ...includes]),
    ...blocks.map(asNamespace),
    "int main(int, char** words) {",
    "  const std::string where = words[1];",
    ...blocks.map((it, index) => `  if (where == "${it.where}") return sample_${index}::main();`),
    "  return 1;",
    "}\n",
  ].join("\n");
}

/** Gives a program that runs the sample whose `where` is its argument. `CXXFLAGS` is obeyed. */
export async function compileSamples(workshop, blocks) {
  const program = `${workshop.newFolder("cpp")}/samples`;
  const libraries = `${workshop.build}/lib`;
  fs.writeFileSync(`${program}.cpp`, asUnit(blocks));
  await execute([
    process.env.CXX ?? "c++",
    ...(process.env.CXXFLAGS?.match(/\S+/g) ?? []),
    ...["-std=c++20", "-Wall", "-Werror", `-I${root}/include`, `${program}.cpp`, "-o", program],
    ...[`-L${libraries}`, `-Wl,-rpath,${libraries}`, "-ltroupe"],
  ]);
  return program;
}
