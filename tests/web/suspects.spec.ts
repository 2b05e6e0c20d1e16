import { expect, expectAccessible, row, savedReport, test } from "./harness";

test.use({ refused: /401/ });

test("the commits that changed what a job ran come first, and its page shows what that is", async ({
  page,
  service,
}) => {
  service.recipe("a", "python3 train.py", { nodes: 1 });
  service.write("train.py", "import model\nassert model.SIZE\n");
  service.write("model.py", "SIZE = 1\n");
  service.commit();
  service.meshci("run");
  service.write("model.py", "SIZE = 0\n");
  service.commit("Break it");
  service.write("README.md", "News");
  service.commit("Document it");
  service.meshci("run");

  const commits = page.locator("ul.commits > li");
  const ranked = [/Break it.* changed .*model\.py/, /Document it.* changed nothing that ran/];
  await service.open(page, "morning", "viewer");
  await expect(commits).toHaveText(ranked);
  await page.goto(service.url("pipelines/2/jobs/a"));
  await expect(row(page, "model.py")).toBeVisible();
  await expect(commits).toHaveText(ranked);
  await expectAccessible(page);

  await page.goto(`file://${savedReport(service.state)}#/morning/2`);
  await expect(commits).toHaveText(ranked);
});
