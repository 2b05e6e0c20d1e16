// The dashboard as a site has it: behind nginx with TLS, and on Slurm.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { act, test as base, expect, heading, logIn, row } from "./harness";
import { NGINX, Nginx } from "./nginx";

const test = base.extend<{ nginx: Nginx }>({
  nginx: async ({ page, service }, use) => {
    skipFor(!NGINX && "needs nginx: run scripts/unpack-servers");
    const nginx = new Nginx(service.root);
    await use(nginx);
    await page.close();
    await nginx.close();
  },
});
test.use({ refused: /status of 401/, ignoreHTTPSErrors: true });

function skipFor(reason: string | false | undefined): void {
  if (reason && process.env.MESHCI_NO_SKIPS) throw new Error(reason);
  test.skip(Boolean(reason), reason || "");
}

for (const prefix of ["", "/team/ci"]) {
  test(`behind HTTPS at ${prefix}/, a reader logs in, acts, follows and saves`, async ({ page, service, nginx }) => {
    service.recipe("a &?#%41", "echo first; await_mark more; echo second");
    service.commit();
    const url = (await nginx.listen()) + prefix;
    const config = join(service.root, "service.yaml");
    writeFileSync(config, JSON.stringify({ url, projects: { p: { tree: service.tree } } }));
    await service.start(["--config", config]);
    await nginx.start(service.address, prefix);
    const requests: string[] = [];
    page.on("request", (request) => requests.push(request.url()));

    // People leave out the prefix's last slash.
    await page.goto(`${url}#/pipelines`);
    const token = service.token();
    await logIn(page, token);
    expect(await page.context().cookies()).toMatchObject([{ secure: true, httpOnly: true, path: `${prefix}/api/v1` }]);
    await act(page, "Start a pipeline", "Start");
    await expect(row(page, "a")).toContainText("running");
    await page.getByRole("rowheader").getByRole("link").click();
    await expect(page.getByRole("button", { name: "Copy" })).toBeVisible();
    await page.getByRole("navigation", { name: "This job" }).getByRole("link", { name: "Log" }).click();
    await page.reload();
    const log = page.locator(".line:not(.note) samp");
    await expect(log).toHaveText(["first"]);
    service.mark("more");
    await expect(log).toHaveText(["first", "second"]);
    await expect(heading(page)).toContainText("passed");

    await page.getByRole("link", { name: "pipeline 1" }).click();
    const save = page.getByRole("link", { name: "Save as a file" });
    const file = await page.request.get(await save.evaluate((link: HTMLAnchorElement) => link.href));
    expect(await file.text()).toContain('id="answers"');
    await page.getByRole("button", { name: "Log out" }).click();
    await expect(page.getByLabel("Token")).toBeVisible();
    expect(await page.context().cookies()).toEqual([]);
    expect(requests.filter((one) => !one.startsWith(url) && !one.startsWith("data:"))).toEqual([]);

    // The addresses that the API gives out must lead back through the proxy.
    const headers = { Authorization: `Bearer ${token}` };
    const started = await page.request.post(`${url}/api/v1/pipelines`, { headers });
    expect(started.headers().location).toBe(`${prefix}/api/v1/pipelines/2`);
    const listed = await page.request.get(`${url}/api/v1/pipelines?limit=1`, { headers });
    expect(listed.headers().link).toContain(`<${prefix}/api/v1/pipelines?cursor=`);
    const described = await page.request.get(`${url}/api/v1/openapi.json`, { headers });
    expect((await described.json()).servers).toEqual(prefix ? [{ url: prefix }] : undefined);
  });
}

test("on Slurm, a cancel stops a running and a pending job, and a retry runs both", async ({ page, service }) => {
  skipFor(service.useSlurm());
  for (const name of ["a", "b"]) service.recipe(name, "echo up; await_mark go", { nodes: 2 });
  service.commit();
  await service.open(page, "pipelines");
  await act(page, "Start a pipeline", "Start");
  await expect(page.getByRole("table")).toContainText("running");
  await expect.poll(() => service.slurmStates().sort()).toEqual(["PENDING", "RUNNING"]);

  await act(page, "Cancel", "Stop its jobs");
  await expect(heading(page)).toHaveText("Pipeline 1cancelled");
  for (const name of ["a", "b"]) await expect(row(page, name)).toContainText("cancelled");
  await expect.poll(() => service.slurmStates().filter((state) => state.endsWith("ING"))).toEqual([]);

  service.mark("go");
  await act(page, "Retry");
  await expect(heading(page)).toHaveText("Pipeline 2passed");
  await page.getByRole("link", { name: "b", exact: true }).click();
  await expect(row(page, "Attempt 1")).toContainText(/Slurm job \d+.*passed.*node01, node02/);
});
