// Finding things in a log, on the service and in a saved report.

import type { Page } from "@playwright/test";
import { expect, expectAccessible, heading, row, type Service, savedReport, test } from "./harness";

test.use({ refused: /status of 401/ });

const target = (page: Page) => page.locator(".line.target samp");
const click = (page: Page, role: "button" | "link", name: string) =>
  page.getByRole(role, { name, exact: true }).click();

/** Starts a pipeline, and waits until the log of its job `a` has that text. */
async function runUntil(page: Page, service: Service, text: string): Promise<void> {
  const headers = { Authorization: `Bearer ${service.token()}` };
  await fetch(`http://${service.address}/api/v1/pipelines`, { method: "POST", headers });
  await page.goto(service.url("pipelines/1/jobs/a/log"));
  await expect(page.getByRole("region", { name: "Log" })).toContainText(text);
}

test("a search counts its matches, steps through them, and keeps up with a running job", async ({ page, service }) => {
  const part = (name: string) => `echo needle ${name}; seq 500`;
  service.recipe(
    "a",
    `${part("one")}; ${part("two")}; await_mark more; ${part("three")}; await_mark end; echo needle last`,
  );
  await service.open(page, "pipelines");
  await runUntil(page, service, "500");
  const count = page.locator("form [role=status]");
  const field = page.getByLabel("Text to find");
  await field.fill("needle last");
  await field.press("Enter");
  await expect(count).toHaveText("0 matching lines");
  await field.fill("NEEDLE");
  await field.press("Enter");
  await expect(page.locator(".line samp")).toHaveText(["needle one", "needle two"]);
  service.mark("more");
  await expect(page.locator(".line samp")).toHaveText(["needle one", "needle two", "needle three"]);
  await expect(count).toHaveText("3 matching lines");
  await expectAccessible(page);

  await page.locator(".line a").nth(1).click();
  await expect(count).toHaveText("2 of 3 matching lines");
  await expect(target(page).locator("mark")).toHaveText("needle");
  await expect(page.locator(".line.target + .line samp")).toHaveText("1");
  for (const [step, name, number] of [
    [() => click(page, "button", "Next"), "three", 3],
    [() => field.press("Enter"), "one", 1],
    [() => field.press("Shift+Enter"), "three", 3],
    [() => click(page, "button", "Previous"), "two", 2],
  ] as const) {
    await step();
    await expect(target(page)).toHaveText(`needle ${name}`);
    await expect(target(page)).toBeInViewport();
    await expect(count).toHaveText(`${number} of 3 matching lines`);
  }

  service.mark("end");
  await expect(heading(page)).toContainText("passed");
  await expect(count).toHaveText("2 of 4 matching lines");
  await click(page, "link", "List them");
  await expect(page.locator(".line samp")).toHaveCount(4);
});

test("a phone opens a log at its evidence, which stays one tap away", async ({ page, service }) => {
  const summary = "a long message ".repeat(12);
  service.recipe("a", `seq 600; python3 -c 'raise ValueError("${summary}")'; seq 50; exit 1`);
  service.meshci("run");
  await page.setViewportSize({ width: 390, height: 664 });
  await service.open(page, "pipelines/1/jobs/a/log");
  await expect(target(page)).toBeInViewport({ ratio: 1 });
  const scrollAway = async () => {
    await page.getByRole("region", { name: "Log" }).evaluate((box) => box.scrollBy(0, -1500));
    await expect(target(page)).not.toBeInViewport();
  };
  for (let again = 0; again < 2; ++again) {
    await scrollAway();
    await expect(page.getByRole("link", { name: "Go to the evidence" })).toBeInViewport();
    await click(page, "link", "Go to the evidence");
    await expect(target(page)).toBeInViewport({ ratio: 1 });
  }

  await scrollAway();
  const heightInBox = () =>
    target(page).evaluate((line: HTMLElement) => Math.round(line.offsetTop - (line.closest(".log")?.scrollTop ?? 0)));
  const left = await heightInBox();
  await click(page, "link", "Overview");
  await expect(page.getByRole("heading", { name: "Diagnosis" })).toBeVisible();
  await page.goBack();
  await expect.poll(heightInBox).toBe(left);
});

test("a saved report filters by rank as the service does, marks what it lacks, and stops the clock", async ({
  page,
  service,
}) => {
  service.recipe("a", 'seq -f "node $NODE_RANK line %.0f" 300; await_mark never', { nodes: 2 });
  await service.open(page, "pipelines");
  await runUntil(page, service, "line 300");
  const counted = async () => {
    const headers = { Authorization: `Bearer ${service.token()}` };
    const url = `http://${service.address}/api/v1/pipelines/1/jobs/a/log/count?search=line`;
    return (await (await fetch(url, { headers })).json()).matches;
  };
  await expect.poll(counted).toBe(600);
  const file = `file://${savedReport(service.state)}`;

  await page.addInitScript(() => {
    const now = Date.now;
    Date.now = () => now() + 1000 * 3600_000;
  });
  await page.goto(`${file}#/pipelines/1`);
  await expect(page.locator("main")).toContainText("before the pipeline had ended");
  await expect(row(page, "a").locator("[data-label=ran]")).toHaveText(/^[\d.]+\s(s|min)/);

  const log = page.getByRole("region", { name: "Log" });
  await page.goto(`${file}#/pipelines/1/jobs/a/log`);
  const lacking = Number(/(\d+) lines left out/.exec(await log.innerText())?.[1]);
  const all = await page.locator(".line:not(.note) samp").allTextContents();
  for (const [rank, node] of [
    ["1", 0],
    ["2", 1],
  ] as const) {
    await page.getByLabel("Rank").selectOption(rank);
    await expect(page.locator(".line:not(.note) samp")).toHaveText(
      all.filter((text) => text.startsWith(`node ${node}`)),
    );
    await expect(log).toContainText(`${lacking} lines of any rank left out`);
  }

  for (const [path, words] of [
    ["pipelines/1/jobs/a/log?line=300", "Line 300 was left out of this file"],
    ["pipelines/1/jobs/a/log?search=x", "This page takes no “search”"],
    ["morning/2", "only the report and the jobs of pipeline 1"],
  ]) {
    await page.goto(`${file}#/${path}`);
    await expect(page.locator("main")).toContainText(words);
  }
});
