// Two weeks of real history, as `meshci demo` serves it. The tests that change it come last.

import { join } from "node:path";
import type { Page } from "@playwright/test";
import { type Demo, expect, expectAccessible, logIn, savedReport, test } from "./harness";

async function lastNight(demo: Demo): Promise<number> {
  return (await (await fetch(`${demo.url}api/v1/pipelines/night/summary`)).json()).id;
}

const section = (page: Page, title: string) =>
  page.locator("section", { has: page.getByRole("heading", { name: new RegExp(`^${title}`), level: 2 }) });

/** Each view's path, and words that it shows once it has loaded. */
const viewsOf = (night: number): Record<string, [string, string]> => ({
  morning: ["", "Cache packed samples behind a lock"],
  history: ["history", "qwen_long_context"],
  pipelines: ["pipelines", "bisection 2"],
  pipeline: [`pipelines/${night}`, "Set ci.nodes to"],
  "job-hang": [`pipelines/${night}/jobs/llama_packed`, "at fault"],
  "job-golden": [`pipelines/${night}/jobs/llama_sft`, "out of the band at step"],
  "job-probe": [`pipelines/${night}/jobs/moe_ep8`, "a known fault gives"],
  "job-blocked": [`pipelines/${night}/jobs/moe_one_node`, "Why it could not start"],
  "job-trends": [`pipelines/${night}/jobs/llama_lora/trends`, "Keep adapters in fp32"],
  log: [`pipelines/${night}/jobs/llama_packed/log`, "Watchdog caught"],
  trends: ["trends", "Fuse the experts' projections"],
  incidents: ["incidents", "peft_kernels"],
  quarantine: ["quarantine", "Samples with no caption"],
  bisections: ["bisections", "Dispatch tokens with DeepEP"],
  bisection: ["bisections/2", "culprit"],
  nodes: ["nodes", "ci-agent daemon"],
  compare: ["compare", "broken"],
  login: ["login", "meshci token create"],
  unknown: ["nowhere", "There is no such page"],
});

// A theme changes only colours, so the second one needs only the rules about them.
const themes = [
  ["light", undefined],
  ["dark", ["color-contrast", "link-in-text-block"]],
] as const;

for (const [size, width, height] of [
  ["desktop", 1360, 900],
  ["phone", 390, 844],
] as const) {
  test(`every view loads from its URL, fits, and is accessible in both themes: ${size}`, async ({ page, demo }) => {
    await page.setViewportSize({ width, height });
    for (const [name, [path, words]] of Object.entries(viewsOf(await lastNight(demo)))) {
      await test.step(name, async () => {
        await page.goto("about:blank");
        await page.goto(`${demo.url}#/${path}`);
        await expect(page.locator("main")).toContainText(words);
        await expect(page.locator(".loading")).toHaveCount(0);
        expect(await page.locator("html").evaluate((root) => root.scrollWidth - root.clientWidth)).toBe(0);
        for (const [colorScheme, rules] of themes) {
          await page.emulateMedia({ colorScheme });
          await expect(page.locator("html")).toHaveAttribute("data-theme", colorScheme);
          await expectAccessible(page, rules);
          const folder = process.env.MESHCI_SCREENSHOTS;
          if (folder)
            await page.screenshot({ path: join(folder, `${name}-${size}-${colorScheme}.png`), fullPage: true });
        }
      });
    }
  });
}

test("the morning says what is new, why and whose, and an incident leads to its log line", async ({ page, demo }) => {
  await page.goto(demo.url);
  await expect(page.getByRole("heading", { level: 1 })).toContainText("Red: 2 new incidents");
  await expect(section(page, "Regressed")).toContainText(/llama_lora.*Throughput.*Keep adapters in fp32/);
  await expect(section(page, "Low headroom")).toContainText("81% of the device");
  await expect(section(page, "Fixed")).toContainText(/CUDA OOM.*fixed by a commit among.*Bisect for the fix/);
  await expect(section(page, "Ready to enable")).toContainText("gemma_vlm");
  const incident = page.getByRole("article").filter({ hasText: "deep_ep" });
  await expect(incident).toContainText(/3 jobs.*moe_lora.*moe-team, qwen-team.*Culprit.*Dispatch tokens with DeepEP/);
  await incident.getByRole("link", { name: /^line \d+$/ }).click();
  await expect(page.locator(".line.target.evidence")).toContainText("No module named 'deep_ep'");
  await expect(page.locator(".line.target")).toBeInViewport();
  await expect(page.locator(".ansi-2").first()).toHaveText("INFO");
});

test("an owner's filter is in the URL, and can be kept as mine", async ({ page, demo }) => {
  await page.goto(demo.url);
  await page.getByLabel("Owner").selectOption("vision-team");
  await expect(section(page, "New")).toBeHidden();
  await expect(section(page, "Ready to enable")).toBeVisible();
  expect(page.url()).toContain("owner=vision-team");
  await page.getByRole("button", { name: "This is me" }).click();
  await page.goto("about:blank");
  await page.goto(demo.url);
  await expect(section(page, "New")).toBeVisible();
  await page.getByRole("button", { name: "Mine" }).click();
  await expect(section(page, "New")).toBeHidden();
});

test("the history filters by cause, and the keyboard reaches a night's job", async ({ page, demo }) => {
  await page.goto(`${demo.url}#/history`);
  await page.getByLabel("Cause").selectOption("cuda_oom");
  await expect(page.getByRole("rowheader")).toHaveText(["qwen 1 job", "qwen_sft"]);
  await page.getByRole("link", { name: "qwen_sft" }).focus();
  for (const key of ["ArrowRight", "ArrowRight", "Enter"]) await page.keyboard.press(key);
  await expect(section(page, "Diagnosis")).toContainText("asked for 4.00 GiB");
  await page.goBack();
  await expect(page.getByLabel("Cause")).toHaveValue("cuda_oom");
});

test("a hang shows the rank at fault, those that followed, and what was set aside", async ({ page, demo }) => {
  await page.goto(`${demo.url}#/pipelines/${await lastNight(demo)}/jobs/llama_packed`);
  await expect(page.locator(".story li").first()).toContainText("Rank 2 at fault");
  await expect(page.locator(".story")).toContainText("the first to end");
  await expect(section(page, "Reproduce it")).toContainText("--job llama_packed");
  await page.getByRole("link", { name: /^Rank 2: at fault/ }).click();
  await expect(page.getByRole("region", { name: "Log" })).toContainText("rank 2 of 6 builds");
  await expect(page.getByRole("region", { name: "Log" })).not.toContainText("rank 1 of 6 builds");
});

test("a report in one file needs no service", async ({ page, demo }) => {
  const file = savedReport(demo.state);

  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(`file://${file}`);
  await expect(page.locator("main")).toContainText("Cache packed samples behind a lock");
  await expect(page.getByRole("button", { name: "Quarantine" })).toHaveCount(0);
  await expectAccessible(page);
  await page.getByRole("link", { name: "Open the log" }).first().click();
  await expect(page.locator(".line.target.evidence")).toBeInViewport();
  await page.getByRole("link", { name: "Pipeline", exact: true }).click();
  await page.getByRole("link", { name: "llama_sft" }).click();
  await expect(page.locator("figure canvas")).toHaveCount(4);
  expect(requests.filter((url) => url.startsWith("http"))).toEqual([]);
});

test("a visitor is asked to log in, and can then bisect a change and lift a quarantine", async ({ page, demo }) => {
  await page.goto(demo.url);
  await section(page, "Ready to enable").getByRole("button", { name: "Lift" }).click();
  await page.getByRole("dialog").getByRole("link", { name: "Log in" }).click();
  await logIn(page, demo.token);
  await section(page, "Ready to enable").getByRole("button", { name: "Lift" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Lift" }).click();
  await expect(page.getByRole("button", { name: "Lift" })).toHaveCount(0);
  await section(page, "Regressed")
    .getByRole("listitem")
    .filter({ hasText: "llama_lora" })
    .getByRole("button", { name: "Bisect" })
    .click();
  await page.getByRole("dialog").getByRole("button", { name: "Bisect" }).click();
  await expect(page.locator("main")).toContainText(/first bad commit is \w+ Keep adapters in fp32/);
});
