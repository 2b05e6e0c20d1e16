// A service that needs a token, with pipelines that run while the page is open.

import { act, expect, expectAccessible, heading, logIn, row, savedReport, test } from "./harness";

// Before the log-in, and before the first night.
test.use({ refused: /status of 40[14]/ });

test("a log-in keeps the view that was asked for, in a cookie that scripts cannot read", async ({ page, service }) => {
  service.recipe("a", "true");
  await service.start();
  await page.goto(service.url("quarantine"));
  await page.getByLabel("Token").fill("meshci_wrong");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("This token is unknown");
  const { token, id } = service.meshci("token", "create", "--role", "viewer");
  await logIn(page, token);
  await page.reload();
  await expect(page.locator("main")).toContainText("Nothing is in quarantine");
  expect(await page.context().cookies()).toMatchObject([{ httpOnly: true, sameSite: "Strict" }]);
  expect(await page.evaluate(() => document.cookie + JSON.stringify(localStorage))).toBe("{}");

  await page.getByRole("button", { name: "Log out" }).click();
  await expect(page.getByLabel("Token")).toBeVisible();
  expect(await page.context().cookies()).toEqual([]);
  await logIn(page, token);
  service.meshci("token", "revoke", String(id));
  await expect(page.getByLabel("Token")).toBeVisible();
});

test("with nothing stored, each view says what to do", async ({ page, service }) => {
  service.recipe("a", "true");
  await service.open(page, "", "viewer");
  for (const view of [
    "Morning",
    "History",
    "Trends",
    "Incidents",
    "Quarantine",
    "Bisections",
    "Nodes",
    "Compare",
    "Pipelines",
  ]) {
    await page.getByRole("navigation", { name: "Views" }).getByRole("link", { name: view }).click();
    await expect(page.getByRole("heading", { level: 1 })).toContainText(view, { ignoreCase: true });
    await expect(page.locator(".empty p")).not.toBeEmpty();
    await expect(page.getByRole("alert")).toHaveCount(0);
  }
  await page.getByRole("button", { name: "Start a pipeline" }).click();
  await expect(page.getByRole("dialog")).toContainText("needs a token with the role operator");
  await page.goto(service.url("pipelines/7"));
  await expect(page.getByRole("alert")).toContainText("There is no pipeline 7");
});

test("a pipeline and its log are followed as they run, and a failed job is retried", async ({ page, service }) => {
  service.recipe("slow", "echo first; await_mark second; echo second; await_mark end; echo third");
  service.recipe("shaky", `await_mark end; [ "$MESHCI_PIPELINE" = 2 ]`);
  service.commit();
  await service.open(page, "pipelines");
  await act(page, "Start a pipeline", "Start");
  await expect(row(page, "slow")).toContainText("running");
  await expect(row(page, "slow").getByRole("img")).toHaveAccessibleName(/^waited .*, ran /);
  await expectAccessible(page);

  await page.getByRole("link", { name: "slow" }).click();
  await page.getByRole("navigation", { name: "This job" }).getByRole("link", { name: "Log" }).click();
  const log = page.locator(".line:not(.note) samp");
  await expect(log).toHaveText(["first"]);
  service.mark("second");
  await expect(log).toHaveText(["first", "second"]);
  service.mark("end");
  await expect(log).toHaveText(["first", "second", "third"]);
  await expect(heading(page)).toContainText("passed");

  await page.getByRole("link", { name: "pipeline 1" }).click();
  await expect(heading(page)).toContainText("failed");
  await page.getByRole("link", { name: "shaky" }).click();
  await act(page, "Retry");
  await expect(heading(page)).toHaveText("Pipeline 2passed");
  await expect(page.getByRole("rowheader")).toHaveText(["shaky"]);
});

test("a running pipeline is cancelled", async ({ page, service }) => {
  service.recipe("slow", "await_mark never");
  await service.open(page, "pipelines");
  await act(page, "Start a pipeline", "Start");
  await expect(row(page, "slow")).toContainText("running");
  await act(page, "Cancel", "Stop its jobs");
  await expect(heading(page)).toContainText("cancelled");
});

test("a job that is put in quarantine leaves the next night green", async ({ page, service }) => {
  service.recipe("broken", "python3 -c 'import gone'", { recipe_owner: "bo" });
  service.commit();
  service.meshci("run");
  await service.open(page);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Red: 1 new incident");
  await act(page, "Quarantine", "Quarantine", { Reason: "It waits for a wheel", Link: "https://example.com/7" });
  await expect(row(page, "broken")).toContainText(/active.*It waits for a wheel.*bo/);
  await page.getByRole("link", { name: "Morning" }).click();
  service.meshci("run");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Green, with 1 known failure");
});

test("a failure that only a run by hand has leads to its incident, and is not put on the cluster", async ({
  page,
  service,
}) => {
  service.recipe("a", "true");
  service.recipe("b", "true");
  service.commit();
  service.meshci("run");
  service.recipe("a", "python3 -c 'import gone'");
  service.meshci("run", "--job", "a");
  await service.open(page, "pipelines/2/jobs/a");
  await expect(page.locator("main")).toContainText("Changes that were not committed");
  await expect(page.getByRole("button", { name: "Retry" })).toHaveCount(0);
  await page.locator('a[href*="incidents/"]').click();
  await expect(page.getByRole("link", { name: "Open the log" })).toBeVisible();
});

test("scrolling back in a followed log stops the following, and skips no line", async ({ page, service }) => {
  service.recipe("a", "seq 3000; await_mark more; seq 3001 6000; await_mark never");
  await service.open(page, "pipelines");
  await act(page, "Start a pipeline", "Start");
  await expect(row(page, "a")).toContainText("running");
  await page.goto(service.url("pipelines/1/jobs/a/log"));
  await expect(page.locator(".line samp").last()).toHaveText("3000");
  await page.getByRole("region", { name: "Log" }).evaluate((box) => box.scrollTo(0, 0));
  await expect(page.getByRole("button", { name: "Follow" })).toHaveAttribute("aria-pressed", "false");
  service.mark("more");
  await page.getByRole("button", { name: "Follow" }).click();
  await expect(page.locator(".line samp").last()).toHaveText("6000");
  await expect(page.locator(".line").last()).toBeInViewport();
  const numbers = (await page.locator(".line samp").allTextContents()).map(Number);
  expect(numbers).toEqual(numbers.map((_, index) => numbers[0] + index));
});

test("text from logs, recipes, commits and people is never markup", async ({ page, service }) => {
  const markup = "</script><img src=x onerror=alert(1)><b>&amp;";
  const name = "a <i>&?#%41";
  service.recipe(name, "[ ! -e fail.py ] || python3 fail.py", { recipe_owner: markup });
  service.commit();
  service.meshci("run");
  service.write(
    "fail.py",
    `print("\\033]8;;javascript:1\\a\\033[1;38;5;196mred\\033[0m\\033[2K.")\nraise ValueError("${markup}")`,
  );
  service.commit(markup);
  const [{ name: job }] = service.meshci("run").jobs;
  service.meshci("quarantine", "add", "last", job, "--reason", markup, "--link", "javascript:alert(1)");
  await service.open(page);
  const file = savedReport(service.state);
  // Only the service knows of the quarantine, with its owner and reason.
  for (const [url, times] of [
    [service.url(), 6],
    [`file://${file}`, 4],
  ] as const) {
    await page.goto(url);
    await expect.poll(async () => (await page.getByRole("article").innerText()).split(markup).length - 1).toBe(times);
    await page.getByRole("link", { name: "Open the log" }).click();
    await expect(page.locator(".line.target")).toContainText(markup);
    await expect(page.locator("samp", { has: page.locator(".ansi-1.bold", { hasText: /^red$/ }) })).toHaveText("red.");
    await expect(page.locator("img, main b, main i")).toHaveCount(0);
  }
  await page.goto(service.url("quarantine"));
  await expect(page.locator("main")).toContainText(`${markup} javascript:alert(1)`);
  await expect(page.locator("img, a[href^=javascript]")).toHaveCount(0);
});

test("a long log opens at its evidence, and is scrolled, searched and linked to in pieces", async ({
  page,
  service,
}) => {
  service.recipe("long", "seq -f 'before %.0f' 300000; python3 -c 'import gone'; seq -f 'after %.0f' 5000; exit 1");
  service.meshci("run");
  await service.open(page, "pipelines/1/jobs/long/log");
  await expect(page.locator(".line.target")).toContainText("No module named 'gone'");
  await expect(page.locator(".line.target")).toBeInViewport();

  // Lines that are added above, and dropped below, must not move what is being read.
  const log = page.getByRole("region", { name: "Log" });
  for (let pages = 0; pages < 10; ++pages) {
    const top = await log.evaluate((box) => {
      box.scrollTo(0, 0);
      return box.querySelector<HTMLElement>(".line")?.dataset.line;
    });
    await expect(page.locator(".line").first()).not.toHaveAttribute("data-line", top ?? "");
    await expect(page.locator(`[data-line="${top}"]`)).toBeInViewport();
  }
  await expect(page.locator(".line")).toHaveCount(2000);

  await page.getByLabel("Text to find").fill("BEFORE 123456");
  await page.keyboard.press("Enter");
  await expect(page.locator(".line mark")).toHaveText(["before 123456"]);
  await page.locator(".line a").click();
  await page.reload();
  await expect(page.locator(".line.target samp")).toHaveText("before 123456");
  await expect(page.getByText("before 123457")).toBeInViewport();
  await page.getByRole("link", { name: "End", exact: true }).click();
  await expect(page.getByText("after 5000")).toBeInViewport();
});

test("the history draws few of 1,000 rows, and scrolls to the last", async ({ page, service }) => {
  // They are too large for the cluster, so they have a cell each and cost no process.
  for (let job = 0; job < 1000; ++job) service.recipe(`model${job % 10}/job${1000 + job}`, "true", { nodes: 9 });
  service.commit();
  service.meshci("run");
  await service.open(page, "history");
  await expect(page.getByRole("rowheader").first()).toHaveText("model0 100 jobs");
  expect(await page.getByRole("row").count()).toBeLessThan(100);
  await page.locator(".grid").evaluate((box) => box.scrollTo(0, box.scrollHeight));
  await expect(page.getByRole("link", { name: "job1999" })).toBeInViewport();
  await expectAccessible(page);
});

test.describe(() => {
  test.use({ refused: /status of 401|ERR_CONNECTION|ERR_INCOMPLETE|ERR_EMPTY/ });

  test("a page that loses the service says so, keeps what it has, and catches up", async ({ page, service }) => {
    service.recipe("a", "true");
    service.meshci("run");
    await service.open(page, "pipelines");
    await expect(page.getByRole("rowheader")).toHaveCount(1);
    await service.stop();
    await expect(page.getByRole("alert")).toContainText("Disconnected");
    await expect(page.getByRole("rowheader")).toHaveCount(1);
    service.meshci("run");
    await service.start();
    await expect(page.getByRole("rowheader")).toHaveCount(2);
    await expect(page.getByRole("alert")).toHaveCount(0);
  });
});
