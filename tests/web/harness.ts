// The real service, in a real browser. Every test fails on an error in the console, or a call of another origin.

import { type ChildProcess, execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Readable } from "node:stream";
import AxeBuilder from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";

const MESHCI = join(process.env.MESHCI_BIN ?? join(__dirname, "../../build/bin"), "meshci");
const SLURM_LAB = join(__dirname, "../slurm-lab");
const env = { ...process.env, CUDA_VISIBLE_DEVICES: "" };

function firstMatch(child: ChildProcess, stream: Readable, pattern: RegExp): Promise<string> {
  let text = "";
  return new Promise((resolve, reject) => {
    stream.on("data", (data) => {
      text += data;
      const found = pattern.exec(text);
      if (found) resolve(found[1]);
    });
    child.on("exit", (status) => reject(new Error(`meshci exited ${status}: ${text}`)));
  });
}

export async function end(child?: ChildProcess): Promise<void> {
  if (child?.kill()) await once(child, "exit");
}

/** A private service of one small project. Its jobs can wait with `await_mark NAME` for `service.mark(NAME)`. */
export class Service {
  readonly root = mkdtempSync(join(tmpdir(), "meshci-web-"));
  readonly tree = join(this.root, "tree");
  readonly state = join(this.root, "state");
  address = "127.0.0.1:0";
  private child?: ChildProcess;
  private env: NodeJS.ProcessEnv = env;
  private lab?: string;

  constructor() {
    this.configure();
  }

  configure(more = {}): void {
    const cluster = { executor: "local", nodes: 2, gpus_per_node: 2 };
    const scopes = { nightly: { recipes: ["recipes/**/*.yaml"] } };
    this.write("meshci.yaml", JSON.stringify({ name: "p", scopes, clusters: { c: cluster }, ...more }));
  }

  /** Starts a real Slurm of two nodes, and makes it the project's cluster. Returns why that failed, if it did. */
  useSlurm(): string | undefined {
    // A busy machine must not pass for a lost node. The folder's name is short, since it holds Unix sockets.
    const lab = mkdtempSync("/tmp/slurm-");
    this.lab = lab;
    const up = spawnSync(SLURM_LAB, ["up", lab, "2"], { env: { ...env, SLURM_LAB_CONF: "SlurmdTimeout=300" } });
    if (up.status !== 0) return `Slurm cannot start here: ${up.stderr}`;
    this.env = { ...env, PATH: `${lab}/bin:${process.env.PATH}` };
    // meshci is told of more nodes than are free, as on a shared cluster, so that a job can wait in Slurm.
    const size = { nodes: 4, gpus_per_node: 2 };
    const cluster = { executor: "slurm", ...size, work_dir: join(this.root, "work"), poll_interval: "00:00:01" };
    this.configure({ clusters: { c: cluster } });
  }

  /** Slurm's own word for each job that it has had, oldest first. */
  slurmStates(): string[] {
    const words = ["--noheader", "--states=all", "--sort=i", "--format=%T"];
    return execFileSync(`${this.lab}/bin/squeue`, words).toString().split("\n").filter(Boolean);
  }

  write(name: string, text: string): void {
    mkdirSync(dirname(join(this.tree, name)), { recursive: true });
    writeFileSync(join(this.tree, name), text);
  }

  recipe(name: string, script: string, ci = {}): void {
    const command = `await_mark() { until [ -e "${this.root}/$1" ]; do sleep 0.1; done; }; ${script}`;
    this.write(`recipes/${name}.yaml`, JSON.stringify({ ci: { command, launcher: "node", ...ci } }));
  }

  mark(name: string): void {
    writeFileSync(join(this.root, name), "");
  }

  commit(subject = "Change"): void {
    const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
    for (const words of [
      ["init", "--initial-branch=main"],
      ["add", "--all"],
      ["commit", "--allow-empty", "-m", subject],
    ]) {
      execFileSync("git", [...identity, ...words], { cwd: this.tree, stdio: "pipe" });
    }
  }

  meshci(...words: string[]) {
    const options = { cwd: this.tree, env: this.env, maxBuffer: 1 << 28 };
    return JSON.parse(spawnSync(MESHCI, [...words, "--json", "--state", this.state], options).stdout.toString());
  }

  /** `served` is the tree, or `--config` with a file. */
  async start(served = [this.tree]): Promise<void> {
    const words = ["serve", ...served, "--listen", this.address, "--state", this.state];
    const child = spawn(MESHCI, words, { env: this.env });
    this.child = child;
    this.address = await firstMatch(child, child.stderr, /"address": ?"([\d.:]+)"/);
  }

  stop(): Promise<void> {
    return end(this.child);
  }

  url(path = ""): string {
    return `http://${this.address}/#/${path}`;
  }

  /** Starts it, and logs in at that view. */
  async open(page: Page, path = "", role = "operator"): Promise<void> {
    await this.start();
    await page.goto(this.url(path));
    await logIn(page, this.token(role));
  }

  token(role = "operator", name = "ana"): string {
    return this.meshci("token", "create", "--role", role, "--name", name).token;
  }

  async close(): Promise<void> {
    await this.stop();
    for (const { id, ended_at } of this.meshci("list").pipelines ?? [])
      if (!ended_at) this.meshci("cancel", String(id));
    if (this.lab) {
      execFileSync(SLURM_LAB, ["down", this.lab]);
      rmSync(this.lab, { recursive: true });
    }
    execFileSync("chmod", ["-R", "u+w", this.root]);
    rmSync(this.root, { recursive: true });
  }
}

export async function logIn(page: Page, token: string): Promise<void> {
  await page.getByLabel("Token").fill(token);
  await page.getByLabel("Token").press("Enter");
  await expect(page.getByRole("button", { name: "Log out" })).toBeVisible();
}

export function savedReport(state: string): string {
  const file = base.info().outputPath("night.html");
  writeFileSync(file, execFileSync(MESHCI, ["report", "--html", "--state", state], { maxBuffer: 1 << 28 }));
  return file;
}

/** With `rules`, it checks only those of axe's. */
export async function expectAccessible(page: Page, rules?: readonly string[]): Promise<void> {
  // The legacy mode only leaves out frames of other origins, and saves opening a second page.
  const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] });
  const { violations } = await (rules ? axe.withRules([...rules]) : axe).analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect(
    serious.flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`)),
  ).toEqual([]);
}

/** Opens an action's dialog, fills in its fields by their labels, and confirms it. */
export async function act(
  page: Page,
  label: string,
  confirm = label,
  fields: Record<string, string> = {},
): Promise<void> {
  await page.getByRole("button", { name: label, exact: true }).click();
  for (const [name, value] of Object.entries(fields)) await page.getByRole("dialog").getByLabel(name).fill(value);
  await expectAccessible(page);
  await page.getByRole("dialog").getByRole("button", { name: confirm }).click();
}

export const row = (page: Page, name: string) => page.getByRole("row", { name: new RegExp(`^${name} `) });
export const heading = (page: Page) => page.locator(".title", { has: page.getByRole("heading", { level: 1 }) });

export interface Demo {
  url: string;
  token: string;
  state: string;
}

/** `refused` matches the browser's own reports of the failed requests that a test expects. */
export const test = base.extend<{ service: Service; refused: RegExp | null }, { demo: Demo }>({
  refused: [null, { option: true }],
  page: async ({ page, refused }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(String(error)));
    page.on("console", (message) => {
      const isExpected = message.text().startsWith("Failed to load resource") && refused?.test(message.text());
      if (message.type() === "error" && !isExpected) faults.push(`${message.text()} at ${message.location().url}`);
    });
    page.on("request", (request) => {
      if (!/^(https?:\/\/127\.0\.0\.1:|file:|data:)/.test(request.url())) faults.push(`it called ${request.url()}`);
    });
    await use(page);
    expect(faults).toEqual([]);
  },
  service: async ({ page }, use) => {
    const service = new Service();
    await use(service);
    await page.close();
    await service.close();
  },
  demo: [
    async ({ browserName: _ }, use) => {
      const child = spawn(MESHCI, ["demo", "--json", "--listen", "127.0.0.1:0"], {
        env,
        stdio: ["ignore", "pipe", "ignore"],
      });
      await use(JSON.parse(await firstMatch(child, child.stdout, /^(\{.*\n\})/s)));
      await end(child);
    },
    { scope: "worker", timeout: 900_000 },
  ],
});

export { expect };
