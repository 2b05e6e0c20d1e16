// The figures on a page: counts, waits, trends, comparisons, budgets and the nodes' readings.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { act, expect, expectAccessible, heading, row, test } from "./harness";

// Before the log-in, and for a commit at which no night ran.
test.use({ refused: /status of (40[14]|422)/ });

const train = (gib: number) => `seq -f 'step %g | loss 2 | mem ${gib} GiB | tps 1000' 3`;
const OOM = `${train(77.4)}; echo 'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 4.00 GiB.'; exit 1`;

test("a run that failed is in its trends, and an excused one is not taken for a real one", async ({
  page,
  service,
}) => {
  service.recipe("big", train(44), { recipe_owner: "bo" });
  service.recipe("shaky", "exit 1", { allow_failure: true });
  service.commit();
  const first = service.meshci("run");
  service.recipe("big", OOM, { recipe_owner: "bo" });
  service.commit();
  service.meshci("run");
  service.meshci("quarantine", "add", "2", "big", "--reason", "It waits for a larger GPU", "--link", "T-7");
  service.meshci("run");
  const excused = "1 failed (allowed), 1 failed (in quarantine)";

  await service.open(page);
  await expect(heading(page)).toContainText("Green, with 2 known failures");
  await expect(page.locator(".tally")).toHaveText(excused);
  await expect(page.locator(".bar .bad")).toHaveCount(0);
  await page.goto(service.url("pipelines"));
  await expect(page.locator("td .tally")).toHaveText([
    excused,
    "1 failed, 1 failed (allowed)",
    /^1 passed, 1 failed \(/,
  ]);
  await page.goto(service.url("pipelines/3"));
  await expect(page.locator(".tally")).toHaveText(excused);
  await expect(row(page, "big")).toContainText("failed (in quarantine)");

  await page.goto(service.url("history"));
  const cells = page.locator("tr", { has: page.getByRole("link", { name: "big" }) }).locator(".cell");
  await expect(cells).toHaveClass([/excused/, /memory$/, /passed/]);
  await expect(cells.first()).toHaveAccessibleName(/failed \(in quarantine\), CUDA OOM/);
  await expectAccessible(page);

  await page.goto(service.url("pipelines/2/jobs/big/trends"));
  const caption = (title: string) => page.locator("figcaption", { hasText: title }).locator(".muted");
  await expect(caption("Peak memory")).toHaveText("the last run failed at 77.4; before it 44, with no change");
  await expect(caption("Final loss")).toHaveText("the last run failed; before it 2, with no change");
  await expect(page.locator("tbody tr", { hasText: "CUDA out of memory" })).toHaveCount(1);

  await page.goto(service.url("compare"));
  await expect(row(page, "big")).toContainText(/still failing.*failed \(in quarantine\)/);
  await expect(page.getByLabel("The night before").locator("optgroup[label=Nights] option")).toHaveCount(3);
  await page.getByLabel("The night before").selectOption("1");
  await expect(row(page, "big")).toContainText("broken");
  const today = await page.evaluate(
    (time) => new Date(time).toLocaleDateString("sv"),
    service.meshci("show").created_at,
  );
  for (const [before, shown] of [
    ["abcdef12", /No night has ended at a commit/],
    [first.commit.slice(0, 8), /From pipeline 1 .* to pipeline 3/],
    [today, /From pipeline 3 .* to pipeline 3/],
  ]) {
    await page.getByLabel("Before", { exact: true }).fill(before);
    await page.keyboard.press("Enter");
    await expect(page.locator("main")).toContainText(shown);
  }
});

test("a list of jobs waits in a paused queue, for as long on each page", async ({ page, service }) => {
  for (const name of ["a", "b", "c"]) service.recipe(name, "true");
  service.meshci("queue", "pause");
  await service.open(page, "pipelines");
  await act(page, "Start a pipeline", "Start", { "Only these jobs": "a, c" });
  await expect(heading(page)).toContainText("Pipeline 1");
  await expect(page.getByRole("rowheader")).toHaveText(["a", "c"]);
  await expect(page.locator("main")).toContainText("The queue is paused");
  const waited = page.locator("[data-label=waited]").first();
  await expect(waited).toHaveText(/^[1-9]/);
  service.meshci("queue", "resume");
  await expect(heading(page)).toContainText("passed");
  await expect(page.locator("main")).not.toContainText("The queue is paused");

  await page.goto(service.url("pipelines/1?job=a"));
  await expect(page.getByRole("rowheader")).toHaveText(["a"]);
  const onPipeline = (await waited.textContent()) ?? "";
  await page.getByRole("link", { name: "a", exact: true }).click();
  await expect(row(page, "Attempt 1").locator("[data-label=waited]")).toHaveText(onPipeline);
});

test("a bisection says what budget it needs, and that cancelling its run stops it", async ({ page, service }) => {
  const commits = ["true", "exit 1"].map((script) => {
    service.recipe("a", `[ "$MESHCI_PIPELINE" -le 2 ] || await_mark never; ${script}`, { time: "00:15:00" });
    service.commit();
    return service.meshci("run").commit;
  });
  service.meshci("bisect", "--job", "a", "--good", commits[0], "--gpu-hours", "0.1");
  await service.open(page, "bisections/1");
  await expect(page.locator(".notice")).toContainText("it needs 0.5 for its next run and about 6 to finish");
  await page.getByRole("button", { name: "Resume" }).click();
  await expect(page.getByLabel("Budget")).toHaveValue("6");
  await page.getByRole("dialog").getByRole("button", { name: "Resume" }).click();
  await expect(heading(page)).toContainText("running");

  await page.goto(service.url("pipelines?status=running"));
  await page.getByRole("rowheader").getByRole("link").click();
  await page.getByRole("button", { name: "Cancel" }).click();
  await expect(page.getByRole("dialog")).toContainText("This stops bisection 1 too");
  await page.getByRole("button", { name: "Stop its jobs" }).click();
  await page.getByRole("link", { name: "bisection 1" }).first().click();
  await expect(heading(page)).toHaveText("Bisection 1cancelled");
});

test("the nodes are in order of the failures that arose on them, with their readings", async ({ page, service }) => {
  const fails = "python3 -c 1/0";
  service.recipe("everywhere", fails);
  service.recipe("second", `[ "$NODE_RANK" = 0 ] && exec sleep 600; exec ${fails}`, { nodes: 2 });
  service.meshci("run", "--job", "everywhere");
  service.meshci("run", "--job", "second");

  const folder = join(service.state, "work", "nodes");
  mkdirSync(folder, { recursive: true });
  const report = (host: string, rest: object) =>
    writeFileSync(join(folder, `${host}.json`), JSON.stringify({ time: new Date(), interval_s: 3600, ...rest }));
  const gpu = {
    name: "H100",
    driver_version: "550.90",
    temperature_c: 41,
    corrected_errors: 3,
    uncorrectable_errors: 0,
    remap_pending: false,
    fabric_state: "Completed",
  };
  report("node01", {
    gpus: [
      gpu,
      { ...gpu, temperature_c: 83, uncorrectable_errors: 1, remap_pending: true, fabric_state: "In Progress" },
    ],
    ports: [{ state: "ACTIVE", compute: true }, { state: "DOWN", compute: true }, { state: "DOWN" }],
    problems: ["GPU 1 has had an uncorrectable ECC error"],
  });
  report("node02", { gpus: [{ name: "H100" }, { name: "A100" }], warnings: ["row remaps could not be read"] });
  report("node03", { time: new Date(0) });

  await service.open(page, "nodes");
  await expect(page.getByRole("rowheader")).toHaveText([/node02/, /node01/, /node03/]);
  const cells = (host: string) => row(page, host).getByRole("cell");
  await expect(cells("node02")).toHaveText([
    /^healthy.*could not be read/,
    "2 × mixed",
    "1",
    "1",
    "100.0%",
    "0",
    /second/,
  ]);
  await expect(cells("node01")).toHaveText([/^unhealthy.*ECC error/, /^2 × H100/, "2", "0", "0.0%", "0", ""]);
  await expect(cells("node01").nth(1).locator("p")).toHaveText([
    "driver 550.90; hottest 83 °C",
    "ECC 6 fixed, 1 not; remaps pending",
    "1 of 2 in the NVLink fabric",
    "1 of 2 ports up",
  ]);
  await expect(cells("node03").first()).toContainText(/^silentLast heard of/);
  await expect(page.locator(".notice")).toContainText("node01, node03");
  await expectAccessible(page);
  await page.getByLabel("Sort by").selectOption("health");
  await expect(page.getByRole("rowheader")).toHaveText([/node01/, /node03/, /node02/]);
});
