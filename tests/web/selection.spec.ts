import { expect, expectAccessible, test } from "./harness";

test.use({ refused: /status of 401/ });

test("a pipeline says why each job was selected, and what was left out", async ({ page, service }) => {
  service.recipe("short", "true");
  service.recipe("long", "true", { time: "09:00:00", allow_failure: true });
  service.write("layers.py", "def experts():\n    return 1\n");
  service.commit();
  service.write("layers.py", "def experts():\n    return 2\n");
  expect(service.meshci("run", "--changed-since", "main", "--gpu-hours", "1").status).toBe("passed");

  await service.open(page, "pipelines/1");
  const section = (name: string) => page.locator("section", { has: page.getByRole("heading", { name }) });
  await expect(page.getByText("This is not a full result. Left out: long")).toBeVisible();
  await expect(section("Possibly untested")).toContainText("experts layers.py");
  await expect(section("Selected by the change")).toContainText("long, short layers.py has changed, and no run");
  await expectAccessible(page);
  await section("Selected by the change").getByRole("link", { name: "short" }).click();
  await expect(section("Why it was selected")).toContainText("layers.py has changed");
});
