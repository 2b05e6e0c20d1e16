import { execFileSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

// Playwright's own Firefox is a patched one. This channel drives an ordinary Firefox, by WebDriver BiDi.
const firefox = process.env.MESHCI_FIREFOX;
const chromium = () =>
  process.env.MESHCI_CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
const browser = firefox
  ? ({ browserName: "firefox", channel: "moz-firefox", launchOptions: { executablePath: firefox } } as const)
  : { launchOptions: { executablePath: chromium(), args: ["--disable-gpu", "--disable-quic"] } };

export default defineConfig({
  outputDir: "../../build/playwright",
  reporter: "list",
  forbidOnly: true,
  // A test mostly waits for its service, and each has its own. The tests of one file stay in order.
  workers: 2,
  timeout: 300_000,
  expect: { timeout: 30_000 },
  use: {
    actionTimeout: 60_000,
    viewport: { width: 1360, height: 900 },
    ...browser,
  },
});
