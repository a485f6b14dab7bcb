import { join } from "node:path";
import { runProgram } from "./child.ts";
import { programPath } from "./programs.ts";
import { tempFolder } from "./temp.ts";

export interface Certificates {
  caFile: string;
  certFile: string;
  keyFile: string;
}

/** A new authority, and a certificate from it for 127.0.0.1 and localhost. Needs "openssl". */
export async function makeCertificates(): Promise<Certificates> {
  const cwd = tempFolder();
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2";
  for (
    const rest of [
      "-subj /CN=test-authority -keyout ca.key -out ca.pem",
      "-subj /CN=localhost -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key " +
      "-addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost,IP:127.0.0.1",
    ]
  ) await runProgram(programPath("openssl"), `${request} ${rest}`.split(" "), { cwd });
  return { caFile: join(cwd, "ca.pem"), certFile: join(cwd, "server.pem"), keyFile: join(cwd, "server.key") };
}
