#!/usr/bin/env node
// @ts-check
// Runs the bugbot of this platform's package, and ends as it ends.
"use strict";

const { spawn } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

/** @type {NodeJS.Signals[]} */
const passedOn = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];

// npm repeats to its child a signal that their whole group got. For this long, a signal counts as that echo.
const echoMillis = 1000;

// Bash ignores SIGQUIT unless it is trapped. The input ends only if the launcher was killed outright.
const quitStatus = 131;
const witnessScript = `trap 'exit ${quitStatus}' QUIT; while read -r _; do echo; done; kill "$1"`;

/**
 * Exits with bugbot's status for a bad set-up, since 1 would read as NOT_CLEAN.
 * @param {string} problem
 * @param {string} remedy
 * @returns {never}
 */
function fail(problem, remedy) {
  fs.writeSync(2, `bugbot: ${problem}\n${remedy}\n`);
  process.exit(2);
}

/** @returns {string} */
function findProgram() {
  /** @type {{name: string, version: string, optionalDependencies: Record<string, string>}} */
  const self = JSON.parse(fs.readFileSync(path.join(__dirname, "package.json"), "utf8"));
  const platform = `${process.platform}-${process.arch}`;
  const name = `${self.name}-${platform}`;
  if (!(name in self.optionalDependencies)) {
    const built = Object.keys(self.optionalDependencies).map((other) => other.slice(self.name.length + 1));
    fail(
      `there is no package for ${platform}, only for ${built.join(", ")}`,
      "Build bugbot with Go instead: run `make install` in a clone.",
    );
  }
  try {
    return require.resolve(`${name}/bugbot`);
  } catch {
    fail(
      `the package ${name}, which holds the program, is not installed`,
      "Install again without --omit=optional or --no-optional. If you install from files, " +
        `name ${name.slice(1).replace("/", "-")}-${self.version}.tgz too.`,
    );
  }
}

/**
 * Returns a function that passes a signal on, unless the child got it too: a second one would
 * make bugbot quit without saving. Node does not say where a signal came from, so a shell in
 * the same process group stands witness. A signal to the group, such as Ctrl-C, kills it;
 * if it still answers, the signal was for the launcher alone.
 * @param {import("node:child_process").ChildProcess} child
 * @returns {(signal: NodeJS.Signals) => void}
 */
function relayTo(child) {
  /** @type {NodeJS.Signals[]} */
  const waiting = [];
  /** @type {Map<NodeJS.Signals, number>} */
  const groupGotAt = new Map();
  /** @type {import("node:child_process").ChildProcess | undefined} */
  let witness;

  /** @param {NodeJS.Signals} signal */
  function pass(signal) {
    if (performance.now() - (groupGotAt.get(signal) ?? -Infinity) > echoMillis) child.kill(signal);
  }

  function goWithoutWitness() {
    witness = undefined;
    waiting.splice(0).forEach(pass);
  }

  function startWitness() {
    witness = spawn("/bin/sh", ["-c", witnessScript, "bugbot-witness", String(child.pid)], {
      stdio: ["pipe", "pipe", "ignore"],
      env: {},
    });
    witness.on("error", goWithoutWitness);
    witness.on("close", (status, killedBy) => {
      const signal = status === quitStatus ? "SIGQUIT" : killedBy;
      if (!signal || !passedOn.includes(signal)) return goWithoutWitness();
      groupGotAt.set(signal, performance.now());
      startWitness();
    });
    witness.stdout?.on("data", (answers) => waiting.splice(0, answers.length).forEach(pass));
    witness.stdin?.on("error", () => {}); // its death is handled on "close"
    witness.stdin?.write("\n".repeat(waiting.length));
  }

  startWitness();
  child.prependListener("exit", () => witness?.kill("SIGKILL"));
  return (signal) => {
    if (!witness) return pass(signal);
    waiting.push(signal);
    witness.stdin?.write("\n");
  };
}

/**
 * npx signals only the shell that it runs us in, and dash dies of that without passing it on.
 * @param {() => void} then
 * @returns {NodeJS.Timeout | undefined}
 */
function whenNpxIsKilled(then) {
  const { npm_lifecycle_event: event, npm_lifecycle_script: script = "" } = process.env;
  if (event !== "npx" || script.replace(/["']/g, "") !== "bugbot") return undefined;
  const parent = process.ppid;
  return setInterval(() => {
    if (process.ppid !== parent) then();
  }, 200);
}

/**
 * @param {NodeJS.Signals} signal
 * @returns {never}
 */
function dieOf(signal) {
  // Taking away the last listener restores the default action, even of SIGPIPE, which Node ignores.
  if (signal !== "SIGKILL") process.on(signal, () => {}).removeAllListeners(signal);
  process.kill(process.pid, signal);
  process.exit(128 + os.constants.signals[signal]);
}

function main() {
  const program = findProgram();
  // Listening comes first, so that no signal ends the launcher and leaves bugbot behind.
  for (const signal of passedOn) process.on(signal, stop);
  const npxWatch = whenNpxIsKilled(() => stop("SIGTERM"));

  const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
  child.on("error", (error) => fail(`cannot run the program: ${error.message}`, "Install bugbot again."));
  child.on("exit", (status, signal) => (signal ? dieOf(signal) : process.exit(status ?? 2)));
  const relay = child.pid === undefined ? undefined : relayTo(child);

  /** @param {NodeJS.Signals} signal */
  function stop(signal) {
    clearInterval(npxWatch);
    relay?.(signal);
  }
}

main();
