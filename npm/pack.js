// @ts-check
// Usage: node npm/pack.js DIST
// Packs the launcher, and each program that goreleaser built in DIST, and adds them to its checksums.
"use strict";

const { execFileSync } = require("node:child_process");
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");

const name = "@bugbot/bugbot";
const dist = path.resolve(process.argv[2]);

/** @param {string} file */
const readJSON = (file) => JSON.parse(fs.readFileSync(path.join(dist, file), "utf8"));

/** @type {{version: string}} */
const { version } = readJSON("metadata.json");
/** @type {{type: string, path: string, goos: string, goarch: string}[]} */
const artifacts = readJSON("artifacts.json");

/**
 * @param {{name: string} & Record<string, unknown>} manifest
 * @param {string} program
 * @returns {string} the package's folder
 */
function stage(manifest, program) {
  const folder = path.join(dist, "npm", path.basename(manifest.name));
  const copy = path.join(folder, path.basename(program));
  fs.mkdirSync(folder, { recursive: true });
  fs.copyFileSync(program, copy);
  fs.chmodSync(copy, 0o755);
  fs.writeFileSync(path.join(folder, "package.json"), JSON.stringify({ ...manifest, version }, null, 2) + "\n");
  return folder;
}

/** @type {Record<string, string>} */
const optionalDependencies = {};
const folders = [];
for (const built of artifacts.filter((artifact) => artifact.type === "Binary")) {
  const cpu = built.goarch === "amd64" ? "x64" : built.goarch;
  const manifest = {
    name: `${name}-${built.goos}-${cpu}`,
    description: `The program that ${name} runs on ${built.goos}-${cpu}`,
    os: [built.goos],
    cpu: [cpu],
    preferUnplugged: true, // Yarn would keep the program in a zip file, where it cannot run
  };
  optionalDependencies[manifest.name] = version;
  folders.push(stage(manifest, built.path));
}
const launcher = {
  name,
  description: "Hunts bugs with coding agents until the code is demonstrably clean",
  bin: { bugbot: "bugbot.js" },
  engines: { node: ">=18" },
  optionalDependencies,
};
folders.push(stage(launcher, path.join(__dirname, "bugbot.js")));

const packed = execFileSync("npm", ["pack", "--offline", "--json=false", "--loglevel=error", ...folders], {
  cwd: dist,
  encoding: "utf8",
});
for (const file of packed.trim().split("\n")) {
  const sum = createHash("sha256").update(fs.readFileSync(path.join(dist, file))).digest("hex");
  fs.appendFileSync(path.join(dist, "checksums.txt"), `${sum}  ${file}\n`);
}
fs.rmSync(path.join(dist, "npm"), { recursive: true });
