// Follows one page from top to bottom in one shell, as its reader would.

import fs from "node:fs";
import path from "node:path";

import { configureSample } from "./cmake.js";
import { compileSamples } from "./cpp.js";
import { root } from "./markdown.js";
import { Site } from "./site.js";
import { Terminal } from "./terminal.js";
import { commandsOfConsole, commandsOfScript, matches, typist } from "./transcript.js";

/** A command that would keep its terminal, with the `&` and the comment that may follow it. */
const servicePattern = /^(troupe (?:--\S+ \S+ )*(?:serve|node) [^#&]*)&?\s*(#.*)?$/;

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const strictly = (command) => ({ command: `set -e; ${command}; set +e` });

class Reader {
  /** `cppProgram` is a promise of what `compileSamples` gives. */
  constructor(workshop, site, cppProgram) {
    Object.assign(this, { workshop, site, cppProgram });
    this.terminal = new Terminal(site.project, site.environment);
  }

  /** With `shown`, it must print that, and may fail if that tells of an error. */
  async run({ command, shown }) {
    const service = command.match(servicePattern)?.[1];
    const { status, printed } = await this.terminal.run(
      service ? `in_background ${quoted(service)}` : command,
      typist(shown ?? []),
    );
    if (status !== 0 && !shown?.some((line) => /^\s*error: /.test(line)))
      throw new Error(`${command}\nended with status ${status}, after printing:\n${printed}`);
    if (shown && !matches(shown, printed))
      throw new Error(`${command}\nshould print:\n${shown.join("\n")}\nbut printed:\n${printed}`);
    return printed;
  }

  async runAll(commands) {
    for (const command of commands) await this.run(command);
  }

  save(name, text) {
    const file = path.join(this.site.home, name);
    fs.writeFileSync(file, text);
    return file;
  }

  /** It must load without a complaint, and is the user's file from then on. */
  async configure(text) {
    const file = this.save("sample.json", text);
    const printed = await this.run({ command: `troupe --config ${file} config list --json` });
    const { servers, warnings } = JSON.parse(printed);
    if (warnings.length > 0 || servers.some((server) => server.error)) throw new Error(printed);
    this.save(".config/troupe/mcp.json", text);
  }

  async follow(block) {
    if (block.language === "cpp") {
      const command = `${await this.cppProgram} ${block.where} </dev/null | open_links`;
      return this.run({ command, shown: block.output?.split("\n") });
    }
    if (block.language === "cmake") return configureSample(this.workshop, block.text);
    const text = this.site.localize(block.text);
    switch (block.language) {
      case "sh":
        return this.runAll(commandsOfScript(text));
      case "console":
        return this.runAll(commandsOfConsole(text));
      case "json":
      case "jsonc":
        return this.configure(text);
      case "toml":
        return this.run({
          command: `troupe --config ${this.save("config.toml", text)} list --json`,
          shown: ['{"servers":[{...,"status":"connected",...}]}'],
        });
      case "haproxy":
        return this.run({ command: `haproxy -c -dW -f ${this.save("haproxy.cfg", text)}` });
      default:
        throw new Error(`no way to run "${block.language}": see tests/docs/README.md`);
    }
  }
}

/** The functions `before_SECTION` and `after_SECTION` of the page's file in pages/. */
function hooksOf(page, blocks) {
  const file = `${root}/tests/docs/pages/${path.basename(page.name, ".md")}.sh`;
  if (!fs.existsSync(file)) return { around: () => [] };
  const names = fs.readFileSync(file, "utf8").match(/^(before|after)_\w+/gm) ?? [];
  const nameFor = (when, section) => `${when}_${section.replaceAll("-", "_")}`;
  for (const name of names) {
    if (!blocks.some(({ section }) => name === nameFor(name.split("_")[0], section)))
      throw new Error(`${file}: ${name} names no section of ${page.name} that has a sample`);
  }
  const around = (when, section) =>
    names.filter((name) => name === nameFor(when, section)).map(strictly);
  return { file, around };
}

/** Throws at the first of the page's `blocks` that does not do what the page says. */
async function followPage(workshop, { page, blocks, site }, cppProgram) {
  const hooks = hooksOf(page, blocks);
  const reader = new Reader(workshop, site, cppProgram);
  let where = page.name;
  try {
    if (hooks.file) await reader.run(strictly(`source ${quoted(hooks.file)}`));
    for (const [section, inSection] of Map.groupBy(blocks, (block) => block.section)) {
      where = `${page.name}#${section}`;
      await reader.runAll(hooks.around("before", section));
      for (const block of inSection) {
        where = block.where;
        await reader.follow(block);
      }
      await reader.runAll(hooks.around("after", section));
    }
    where = page.name;
    await reader.run({ command: "stop_everything" });
  } catch (failure) {
    throw new Error(`${where}: ${failure.message}`, { cause: failure });
  } finally {
    await reader.terminal.close();
  }
}

/** A `text` block that follows a C++ sample in its section is that sample's output. */
function samplesOf({ blocks }) {
  const isOutput = (at) =>
    blocks[at]?.language === "text" &&
    blocks[at - 1]?.language === "cpp" &&
    blocks[at - 1].section === blocks[at].section;
  return blocks.flatMap((block, at) =>
    isOutput(at) ? [] : { ...block, output: isOutput(at + 1) ? blocks[at + 1].text : undefined },
  );
}

/** Gives each page's `name`, and a function that follows it and throws if it is wrong. */
export async function prepareReadings(workshop, pages) {
  const readings = [];
  for (const page of pages)
    readings.push({ page, blocks: samplesOf(page), site: await Site.create(workshop, page) });
  const cppOf = ({ blocks, site }) =>
    blocks
      .filter(({ language }) => language === "cpp")
      .map((block) => ({ ...block, text: site.localize(block.text) }));
  const cpp = readings.flatMap(cppOf);
  const cppProgram = cpp.length > 0 ? compileSamples(workshop, cpp) : undefined;
  // The pages that need it report its failure.
  cppProgram?.catch(() => {});
  // The others are followed while it compiles.
  readings.sort((a, b) => cppOf(a).length - cppOf(b).length);
  return readings.map((it) => ({
    name: it.page.name,
    follow: () => followPage(workshop, it, cppProgram),
  }));
}
