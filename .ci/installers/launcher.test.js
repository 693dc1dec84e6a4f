// Tests the npm packages, packed around a stand-in program and installed with no registry.
"use strict";

const assert = require("node:assert/strict");
const { execFileSync, spawn, spawnSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { after, before, describe, test } = require("node:test");
const { setTimeout: sleep } = require("node:timers/promises");

const root = fs.mkdtempSync(path.join(os.tmpdir(), "launcher test "));
const launcher = `${root}/node_modules/.bin/bugbot`;
const platform = `${process.platform}-${process.arch}`;
const env = { ...process.env, npm_config_offline: "true", npm_config_cache: `${root}/cache`, npm_config_update_notifier: "false" };
const options = { cwd: root, env, encoding: "utf8", timeout: 60000 };
const packed = (suffix) => `${root}/bugbot-bugbot${suffix}-1.2.3.tgz`;
const npmInstall = (prefix, ...args) => execFileSync("npm", ["install", "--no-audit", "--prefix", prefix, ...args], options);
const npx = (shell) => ["npx", `--script-shell=${shell}`, "--no-install", "@bugbot/bugbot"];

let logs = 0;
const newLog = () => `${root}/log${logs++}`;

// Waits for the lines, and then long enough for one too many to show.
async function assertHeard(log, ...want) {
  const lines = () => (fs.existsSync(log) ? fs.readFileSync(log, "utf8").split("\n").slice(0, -1) : []);
  for (let i = 0; i < 1500 && lines().length < want.length; i++) await sleep(20);
  await sleep(400);
  assert.deepEqual(lines(), want);
}

async function listen(t, [command, ...args]) {
  const log = newLog();
  const { pid } = spawn(command, [...args, "listen", log], { cwd: root, env, detached: true, stdio: "ignore" });
  t.after(() => fs.rmSync(log, { force: true }));
  await assertHeard(log, "ready");
  return { pid, log };
}

describe("the launcher", () => {
  before(() => {
    fs.copyFileSync(path.join(__dirname, "stand-in.js"), `${root}/bugbot`);
    const built = { type: "Binary", path: "bugbot", goos: process.platform, goarch: process.arch };
    fs.writeFileSync(`${root}/artifacts.json`, JSON.stringify([built, { ...built, goos: "aix" }]));
    fs.writeFileSync(`${root}/metadata.json`, JSON.stringify({ version: "1.2.3" }));
    execFileSync(process.execPath, [path.join(__dirname, "../../npm/pack.js"), root], options);
    npmInstall(root, packed(""), packed(`-${platform}`));
  });
  after(() => fs.rmSync(root, { recursive: true }));

  test("passes on arguments and input", () => {
    const args = ["", "a b", "'", '"', "$HOME", "`x`", "*", "a\nb", "\\", "é🐛", "--", "--version", "-e"];
    for (const [command, ...first] of [[launcher], npx("sh")]) {
      const { stdout } = spawnSync(command, [...first, "echo", ...args], { ...options, input: "in\n" });
      assert.deepEqual(JSON.parse(stdout), { args, input: "in\n" });
    }
  });

  test("ends as the program ends", () => {
    for (const status of [0, 1, 3, 130]) assert.equal(spawnSync(launcher, ["exit", status], options).status, status);
    for (const signal of ["SIGINT", "SIGTERM", "SIGKILL", "SIGPIPE"]) {
      assert.equal(spawnSync(launcher, ["die", signal], options).signal, signal);
    }
  });

  test("names the way out on an unsupported platform", () => {
    fs.writeFileSync(`${root}/sunos.js`, 'Object.defineProperty(process, "platform", { value: "sunos" });');
    const { status, stderr } = spawnSync(process.execPath, ["--require", "./sunos.js", launcher], options);
    assert.match(stderr, /no package for sunos-.*, only for .*\n.*make install/);
    assert.equal(status, 2);
  });

  test("names the way out when the platform's package was omitted", (t) => {
    const bare = fs.mkdtempSync(path.join(os.tmpdir(), "launcher test "));
    t.after(() => fs.rmSync(bare, { recursive: true }));
    npmInstall(bare, "--omit=optional", packed(""));
    const { status, stderr } = spawnSync(`${bare}/node_modules/.bin/bugbot`, options);
    assert.match(stderr, /is not installed\n.*without --omit=optional/);
    assert.ok(stderr.includes(path.basename(packed(`-${platform}`))));
    assert.equal(status, 2);
  });

  describe("signals", { concurrency: 3 }, () => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"]) {
      test(`${signal} arrives once, sent to the launcher or to its group`, async (t) => {
        const { pid, log } = await listen(t, [launcher]);
        process.kill(pid, signal);
        await assertHeard(log, "ready", signal);
        process.kill(-pid, signal);
        await assertHeard(log, "ready", signal, signal);
      });
    }

    test("a kill right after a Ctrl-C arrives", async (t) => {
      const { pid, log } = await listen(t, [launcher]);
      process.kill(-pid, "SIGINT");
      await assertHeard(log, "ready", "SIGINT");
      process.kill(pid, "SIGTERM");
      await assertHeard(log, "ready", "SIGINT", "SIGTERM");
    });

    test("a launcher that is killed outright stops the program", async (t) => {
      const { pid, log } = await listen(t, [launcher]);
      process.kill(pid, "SIGKILL");
      await assertHeard(log, "ready", "SIGTERM");
    });

    // Bash gives its place to the launcher, which then gets npm's signals. Dash stays between them.
    for (const shell of ["bash", "dash"]) {
      for (const [target, sign] of [["npx", 1], ["the group of npx", -1]]) {
        test(`a kill of ${target} arrives once, through ${shell}`, async (t) => {
          const { pid, log } = await listen(t, npx(shell));
          process.kill(sign * pid, "SIGTERM");
          await assertHeard(log, "ready", "SIGTERM");
        });
      }

      test(`each Ctrl-C at a terminal arrives once, through npx and ${shell}`, async (t) => {
        const log = newLog();
        const tmux = (...args) => execFileSync("tmux", ["-S", `${log}.tmux`, "-f", "/dev/null", ...args], options);
        tmux("new-session", "-d", ...npx(shell), "listen", log);
        t.after(() => fs.rmSync(log, { force: true }));
        await assertHeard(log, "terminal");
        tmux("send-keys", "C-c");
        await assertHeard(log, "terminal", "SIGINT");
        tmux("send-keys", "C-c");
        await assertHeard(log, "terminal", "SIGINT", "SIGINT");
      });
    }
  });
});
