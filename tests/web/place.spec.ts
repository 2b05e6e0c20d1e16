// The reader's place: what an address means, what Back returns to, and what the menu and "Mine" keep.

import { execFileSync } from "node:child_process";
import type { Locator, Page } from "@playwright/test";
import { expect, heading, logIn, test } from "./harness";

test.use({ refused: /status of 40[014]/ });

const menu = (page: Page, name: string) =>
  page.getByRole("navigation", { name: "Views" }).getByRole("link", { name }).click();

test("an address that is wrong in any part says so", async ({ page, service }) => {
  service.recipe("a", "seq 5", { recipe_owner: "bo", nodes: 2 });
  service.commit();
  service.meshci("run");
  await service.open(page);
  const job = "pipelines/1/jobs/a";
  const pages = ["morning/x", "morning/1/x", "history/0", "pipelines/1/x", `${job}/x`, "bisections/x", "nodes/1"];
  const cases = [
    ...pages.map((path) => [path, `There is no such pageCheck the address ${path},`]),
    ["morning/9", "There is no pipeline 9"],
    ["history/8", "There is no pipeline 8"],
    ["incidents/abc?pipeline=7", "There is no pipeline 7"],
    ["compare?after=6", "There is no pipeline 6"],
    ["pipelines/1/jobs/b", "has no job 'b'"],
    [`${job}?attempt=2`, "There is no attempt 2. a has had 1 attempt."],
    [`${job}/log?attempt=x`, "attempt must be a whole number from 1, and is “x”"],
    [`${job}/log?rank=4`, "There is no rank 4. This job has the ranks 0 to 3."],
    [`${job}/log?line=900`, "There is no line 900. The log has"],
    [`${job}/log?line=-1`, "line must be a line's number"],
    [`${job}/log?line=1&line=2`, "has “line” more than once"],
    [`${job}/log?lien=2`, "This page takes no “lien”"],
    ["history?nights=500", "from 1 to 120"],
    ["morning?owner=b0", "There is no “b0”"],
    ["history?group=x", "There is no “x”"],
    ["trends?owner=b1", "There is no “b1”"],
    ["pipelines/1?status=red", "There is no “red”"],
    ["morning?branch=mian", "names branch “mian”, of which no night has run"],
    ["quarantine?project=q", "names project “q”, of which no night has run"],
    ["morning/1?scope=weekly", "names scope “weekly”, but this page is of p nightly on main"],
  ];
  for (const [path, words] of cases) {
    await page.goto(service.url(path));
    await expect(page.locator("main"), path).toContainText(words);
  }
  await page.goto(service.url(`${job}/log?attempt=2&line=3`));
  await page.getByRole("link", { name: "Go on without “attempt”" }).click();
  await expect(page.locator(".line.target")).toHaveAttribute("data-line", "3");
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("Back returns to the place in the morning and the history, and a phone reaches every night", async ({
  page,
  service,
}) => {
  // Blocked jobs fill both views, and cost no processes.
  for (let job = 100; job < 170; ++job) service.recipe(`job${job}`, "true", { nodes: 9 });
  service.commit();
  for (let night = 0; night < 14; ++night) service.meshci("run");
  await page.setViewportSize({ width: 390, height: 664 });
  await service.open(page);

  const strip = page.getByRole("navigation", { name: "Nights" });
  const oldest = strip.getByRole("link").nth(13);
  await expect(oldest).not.toBeInViewport();
  await strip.hover();
  await page.mouse.wheel(500, 0);
  await expect(oldest).toBeInViewport({ ratio: 0.9 });
  await oldest.click();
  await expect(oldest).toHaveAttribute("aria-current", "page");
  await expect(oldest).toBeInViewport({ ratio: 0.9 });

  const leaveAndReturn = async (link: Locator) => {
    await link.scrollIntoViewIfNeeded();
    await link.focus();
    const left = await link.boundingBox();
    const distance = async () => {
      const now = await link.boundingBox();
      return left && now && Math.hypot(now.x - left.x, now.y - left.y);
    };
    await link.press("Enter");
    await expect(heading(page)).toContainText("job160");
    await page.goBack();
    await expect(link).toBeFocused();
    await expect.poll(distance).toBeLessThan(1);
    await page.reload();
    await expect.poll(distance).toBeLessThan(1);
  };
  await page.getByRole("button", { name: /^and \d+ more/ }).click();
  await leaveAndReturn(page.getByRole("link", { name: "job160" }));

  await menu(page, "History");
  await page.locator(".grid").evaluate((box) => box.scrollTo(box.scrollWidth, 1500));
  await leaveAndReturn(
    page
      .getByRole("row", { name: /^job160/ })
      .getByRole("link")
      .last(),
  );
  await menu(page, "Morning");
  await menu(page, "History");
  await expect(page.getByRole("link", { name: "job100" })).toBeInViewport();
});

test("the menu keeps the reader's branch, and Mine is only ever theirs", async ({ page, service }) => {
  for (const owner of ["ana", "bo", "cy"]) service.recipe(owner, "true", { recipe_owner: owner });
  service.commit();
  service.meshci("run");
  execFileSync("git", ["checkout", "-qb", "other"], { cwd: service.tree });
  service.meshci("run");
  await service.open(page);

  const branch = page.getByLabel("Branch");
  await expect(branch).toHaveValue("p nightly on other");
  await branch.selectOption("p nightly on main");
  await expect(page.locator(".headline")).toContainText("on main");
  await menu(page, "Pipelines");
  await page.getByRole("link", { name: /^2 · / }).click();
  await page.getByRole("link", { name: "Report" }).click();
  await expect(branch).toHaveValue("p nightly on other");
  await page.reload();
  await expect(branch).toHaveValue("p nightly on other");
  await menu(page, "History");
  await expect(branch).toHaveValue("p nightly on main");
  await page.getByRole("link", { name: "meshci" }).click();
  await expect(page.locator(".headline")).toContainText("on main");

  const [owner, mine] = [page.getByLabel("Owner"), page.getByRole("button", { name: "Mine" })];
  await owner.selectOption("bo");
  await mine.click();
  await expect(owner).toHaveValue("ana");
  const claim = async (name: string) => {
    await owner.selectOption(name);
    await page.getByRole("button", { name: "This is me" }).click();
    await page.reload();
    await expect(mine).toHaveAttribute("title", name);
  };
  await claim("cy");
  await page.getByRole("button", { name: "Log out" }).click();
  await logIn(page, service.token());
  await expect(mine).toHaveAttribute("title", "ana");

  // A token that ends leaves no chance to log out.
  await claim("cy");
  await page.context().clearCookies();
  await page.reload();
  await logIn(page, service.token("viewer", "bo"));
  await expect(mine).toHaveAttribute("title", "bo");
});
