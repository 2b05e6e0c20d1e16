// Debian's nginx with deploy/nginx.conf, and a certificate of its own.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { end, expect } from "./harness";

const unpacked = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "meshci/servers");
export const NGINX = [unpacked, "/usr/sbin"].map((folder) => join(folder, "nginx")).find(existsSync);

/** nginx cannot choose a free port. So it listens on a Unix socket, and this passes it the bytes of a port. */
export class Nginx {
  private readonly port = createServer((browser) => pipeline(browser, connect(this.socket), browser, () => {}));
  private readonly socket: string;
  readonly certificate: string;
  private nginx?: ChildProcess;

  constructor(private readonly folder: string) {
    this.socket = join(folder, "tls");
    this.certificate = join(folder, "pem");
  }

  /** Returns its origin, which the service must be told before it starts. */
  async listen(): Promise<string> {
    await once(this.port.listen(0, "127.0.0.1"), "listening");
    return `https://127.0.0.1:${(this.port.address() as AddressInfo).port}`;
  }

  async start(service: string, prefix: string): Promise<void> {
    const key = join(this.folder, "key");
    const request =
      "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=ci -addext subjectAltName=IP:127.0.0.1";
    execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", this.certificate], { stdio: "pipe" });
    let site = readFileSync(join(__dirname, "../../deploy/nginx.conf"), "utf8");
    for (const [theirs, ours] of Object.entries({
      "listen 443": `listen unix:${this.socket}`,
      "/etc/ssl/ci.example.com.pem": this.certificate,
      "/etc/ssl/private/ci.example.com.key": key,
      "127.0.0.1:8080": service,
      "location / {": `location ${prefix}/ {`,
    })) {
      expect(site).toContain(theirs);
      site = site.replace(theirs, ours);
    }
    const scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
    const own = "daemon off; master_process off; pid pid; error_log stderr; events {}";
    writeFileSync(join(this.folder, "nginx.conf"), `${own} http { access_log off; ${scratch.join("")}\n${site}}`);
    const words = ["-e", "stderr", "-p", this.folder, "-c", "nginx.conf"];
    this.nginx = spawn(NGINX ?? "nginx", words, { stdio: "inherit" });
    await expect.poll(() => existsSync(join(this.folder, "pid"))).toBe(true);
  }

  async close(): Promise<void> {
    await end(this.nginx);
    this.port.close();
  }
}
