// What the page says of an incident as its jobs are fixed, removed, retried and put in quarantine.

import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { act, expect, heading, logIn, row, type Service, savedReport, test } from "./harness";

test.use({ refused: /status of 40[014]/ });

const GONE = "python3 -c 'import gone'";
const headline = (page: Page) => page.getByRole("heading", { level: 1 });
const fact = (page: Page, name: string) => page.locator(".facts > div", { has: page.getByText(name, { exact: true }) });

function night(service: Service, subject?: string) {
  service.commit(subject);
  return service.meshci("run");
}

test("a partly fixed incident blames only the team that still fails, and its fix is bisected", async ({
  page,
  service,
}) => {
  service.recipe("a", `[ -e mended ] || ${GONE}`, { recipe_owner: "ann" });
  service.recipe("b", GONE, { recipe_owner: "bo" });
  night(service);
  service.write("mended", "");
  service.commit("Mend the import");
  night(service, "Edit the notes");
  await service.open(page);
  const file = `file://${savedReport(service.state)}`;
  for (const url of [`${file}#/morning/2`, service.url()]) {
    await page.goto(url);
    await expect(headline(page)).toHaveText("Red: 1 older incident");
    await page.getByLabel("Owner").selectOption("ann");
    await expect(headline(page)).toHaveText("ann · Green");
    await expect(page.locator(".tally")).toHaveText("1 passed");
    await expect(page.locator(".commits li")).toContainText([/by test/, /by test/]);
  }

  await page.goto(service.url("incidents"));
  await expect(page.getByRole("row").last()).toContainText(/ongoing.*Import errorbbo/);
  await page.getByRole("rowheader").getByRole("link").click();
  await expect(headline(page)).toHaveText("Import error in b");
  await expect(fact(page, "1 job")).toHaveText("1 jobb of bo");
  await expect(fact(page, "Fixed")).toContainText("Mend the import");
  await expect(fact(page, "Fixed")).toContainText("Edit the notes");
  await act(page, "Bisect for the fix", "Bisect");
  await expect(page.getByRole("status")).toContainText(/The fix is \w+ Mend the import/);
  await page.goBack();
  await expect(fact(page, "Fixed")).toContainText(/fixed by \w+ Mend the import by test, bisected/);
  await expect(page.getByRole("button", { name: "Bisect for the fix" })).toHaveCount(0);
});

test("a retry shows on its job and incident, and neither it nor a removal is a commit's fix", async ({
  page,
  service,
}) => {
  service.recipe("blip", `if [ "$MESHCI_PIPELINE" = 1 ]; then ${GONE}; else await_mark end; fi`);
  service.recipe("doomed", "exit 3");
  night(service);
  await service.open(page, "pipelines/1/jobs/blip");
  await act(page, "Retry");
  await expect(heading(page)).toContainText("Pipeline 2");
  await page.goto(service.url());
  await expect(fact(page, "Retried")).toContainText(/blip is (waiting to run|running) again, in pipeline 2/);
  service.mark("end");
  await expect(fact(page, "Retried")).toContainText("blip passed on a retry, in pipeline 2");
  await page.goto(service.url("pipelines/1/jobs/blip"));
  await expect(page.locator(".notice")).toHaveText("At this commit, it passed on a retry, in pipeline 2.");
  await expect(page.getByRole("button", { name: "Quarantine" })).toBeVisible();
  await expect(page.getByRole("button", { name: "Retry" })).toHaveCount(0);
  await fact(page, "Incident").getByRole("link").click();
  await expect(fact(page, "Fixed")).toContainText(/fixed by no commit: \w+ both failed and passed/);

  service.configure({ scopes: { nightly: { recipes: ["recipes/blip.yaml"] } } });
  night(service);
  await page.goto(service.url());
  await expect(page.locator("section", { hasText: "Removed while failing" })).toContainText("doomed left nightly");
  await page.goto(service.url("incidents?status=removed"));
  await expect(page.getByRole("row").last()).toContainText(/removed.*doomed/);
});

test("a quarantine covers the jobs that are chosen, follows other people's changes, and can be made again", async ({
  page,
  service,
}) => {
  for (const name of ["a", "b", "c"]) service.recipe(name, GONE, { recipe_owner: "bo" });
  night(service);
  await service.open(page);
  await page.getByRole("button", { name: "Quarantine", exact: true }).click();
  const dialog = page.getByRole("dialog");
  await expect(dialog.getByRole("checkbox", { checked: true })).toHaveCount(3);
  service.meshci("quarantine", "add", "last", "a", "--reason", "Hers", "--link", "AM-1", "--owner", "cy");
  await expect(dialog.getByLabel("in place of cy's: Hers")).not.toBeChecked();
  await dialog.getByLabel("c", { exact: true }).uncheck();
  await dialog.getByLabel("Reason").fill("Mine");
  await dialog.getByLabel("Link").fill("AM-2");
  await dialog.getByRole("button", { name: "Quarantine" }).click();
  await expect(page.getByRole("rowheader")).toHaveText(["b", "a"]);
  await expect(row(page, "a")).toContainText("Hers");

  await page.goto(service.url());
  await expect(fact(page, "Quarantine")).toContainText(/Covers a until.*Hers.*Covers b until.*Mine.*Not covered: c/);
  await act(page, "Quarantine", "Quarantine", { Reason: "Mine", Link: "AM-2" });
  await expect(page.getByRole("rowheader")).toHaveCount(3);
  expect(night(service).status).toBe("passed");
  await page.goto(service.url());
  await expect(headline(page)).toHaveText("Green, with 1 known failure");

  await page.goto(service.url("pipelines/2/jobs/a"));
  await expect(page.locator(".notice")).toContainText("In quarantine until");
  service.meshci("quarantine", "lift", "1");
  await expect(page.locator(".notice")).toContainText(/This run was in quarantine.*was lifted on/);
  await act(page, "Quarantine", "Quarantine", { Reason: "Again", Link: "AM-3" });
  await expect(row(page, "a")).toContainText(/active.*Again/);
});

test("an incident links to the issue that was filed for it, and a job's page names a known culprit", async ({
  page,
  service,
}) => {
  const url = "https://github.example.com/acme/train/issues/7";
  const github = createServer((request, response) => {
    const issue = { id: 9007, number: 7, html_url: url, state: "open" };
    const path = request.url?.split("?")[0] ?? "";
    const isList = request.method === "GET" && /(issues|comments)$/.test(path);
    response.end(JSON.stringify(path === "/user" ? { login: "meshci-bot", id: 1 } : isList ? [] : issue));
  });
  await once(github.listen(0, "127.0.0.1").unref(), "listening");
  service.recipe("a", `[ ! -e broken ] || ${GONE}`, { recipe_owner: "bo" });
  night(service);
  service.write("broken", "");
  service.commit("Break the import");
  const [config, token] = [join(service.root, "service.yaml"), join(service.root, "token")];
  const api = `http://127.0.0.1:${(github.address() as AddressInfo).port}`;
  const forge = {
    api,
    repository: "acme/train",
    token_file: token,
    webhook_secret_file: token,
    poll: "off",
    trust_writers: true,
  };
  writeFileSync(token, "not-a-real-token\n");
  const project = { git: service.tree, config: join(service.tree, "meshci.yaml"), github: forge, issues: true };
  writeFileSync(config, JSON.stringify({ projects: { p: project } }));
  await service.start(["--config", config]);
  await page.goto(service.url("pipelines"));
  await logIn(page, service.token());
  await act(page, "Start a pipeline", "Start");
  await expect(heading(page)).toContainText("failed");
  for (const view of ["", "incidents", "pipelines/2/jobs/a"]) {
    await page.goto(service.url(view));
    await expect(page.getByRole("link", { name: "issue #7" })).toHaveAttribute("href", url);
  }

  await act(page, "Bisect");
  await expect(heading(page)).toContainText("found");
  await page.goBack();
  await expect(fact(page, "Culprit")).toContainText("Break the import");
  await expect(page.getByRole("button", { name: "Quarantine" })).toBeVisible();
  await expect(page.getByRole("button", { name: "Bisect" })).toHaveCount(0);
  await act(page, "Quarantine", "Quarantine", { Reason: "It has an issue" });
  await expect(row(page, "a").getByRole("link")).toHaveAttribute("href", url);
});
