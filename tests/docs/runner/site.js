// Where one page is tried: a home, a project, and loopback in place of the page's addresses.

import { randomInt } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";

import { offlineEngines } from "../../engines/offline_variables.js";
import { root } from "./markdown.js";

const addressPattern = /\b\d+\.\d+\.\d+\.\d+:[1-9]\d*/g;

/** On an address of its own in 127.0.0.0/8, so that no other test takes the port meanwhile. */
async function freeAddress() {
  const host = [127, randomInt(1, 255), randomInt(1, 255), randomInt(1, 255)].join(".");
  const listener = net.createServer().listen(0, host);
  await once(listener, "listening");
  const { port } = listener.address();
  await once(listener.close(), "close");
  return `${host}:${port}`;
}

export class Site {
  #workshop;
  #addresses = new Map();

  static async create(workshop, page) {
    const site = new Site(workshop);
    for (const written of new Set(page.text.match(addressPattern)))
      site.#addresses.set(written, await freeAddress());
    return site;
  }

  constructor(workshop) {
    this.#workshop = workshop;
    this.home = workshop.newFolder("home");
    this.project = `${this.home}/project`;
    const sanitizers = Object.entries(process.env).filter(([name]) => name.endsWith("SAN_OPTIONS"));
    this.environment = {
      ...Object.fromEntries(sanitizers),
      ...offlineEngines(workshop.modelUrl),
      BROWSER: "curl --silent --location --output /dev/null",
      CHECKOUT: root,
      HOME: this.home,
      LANG: "C.UTF-8",
      NO_COLOR: "1",
      PATH: workshop.path,
      SHELL: "/bin/bash",
      TERM: "xterm",
      TMPDIR: workshop.newFolder("tmp"),
      TRACKER_URL: `${workshop.trackerUrl}/mcp`,
      // Without it the daemon would be the one of whoever runs the tests.
      TROUPE_HOME: `${this.home}/.config/troupe`,
    };
    fs.mkdirSync(this.environment.TROUPE_HOME, { recursive: true, mode: 0o700 });
    fs.mkdirSync(this.project);
    fs.copyFileSync(`${root}/README.md`, `${this.project}/README.md`);
  }

  /** Puts this site's paths and addresses in place of the manual's. Refuses any other URL. */
  localize(text) {
    const local = text
      .replace(addressPattern, (written) => this.#addresses.get(written))
      .replace(/https:\/\/\w+\.example\.com/g, this.#workshop.trackerUrl)
      .replaceAll("/home/you", this.home)
      .replaceAll("/usr/bin/troupe", this.#workshop.path.split(":")[0] + "/troupe");
    const foreign = local.match(/https?:\/\/(?!127\.[\d.]+:|localhost[:/])\S+/);
    if (foreign) throw new Error(`${foreign[0]} has no mock: use https://NAME.example.com`);
    return local;
  }
}
