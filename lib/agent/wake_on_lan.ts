import { createSocket } from "node:dgram";
import { parseMac } from "../runtime/settings/bus.ts";

/** UDP may lose one, and a sleeping machine cannot ask again. */
const COPIES = 3;

/** Six 0xff bytes, then the MAC address sixteen times. */
function magicPacket(mac: string): Uint8Array {
  const address = mac.split(":").map((hex) => parseInt(hex, 16));
  return new Uint8Array([...Array(6).fill(0xff), ...Array(16).fill(address).flat()]);
}

export async function sendMagicPacket(mac: string, to: { host: string; port: number }): Promise<void> {
  const socket = createSocket("udp4");
  const failed = new Promise<never>((_, reject) => socket.on("error", reject));
  const send = (): Promise<void> =>
    new Promise((resolve, reject) => {
      socket.send(magicPacket(mac), to.port, to.host, (error) => error ? reject(error) : resolve());
    });
  try {
    await Promise.race([failed, new Promise<void>((resolve) => socket.bind(0, resolve))]);
    socket.setBroadcast(true);
    for (let copy = 0; copy < COPIES; copy++) await Promise.race([failed, send()]);
  } finally {
    socket.close();
  }
}

/** That of the first wired interface, since few machines wake over Wi-Fi; else of any real one. */
export function ownMac(): string | null {
  const real = Deno.networkInterfaces()
    .filter(({ name, mac }) => /[1-9a-f]/i.test(mac) && !/^(docker|br-|veth|virbr)/.test(name));
  const chosen = real.find(({ name }) => /^e(th|n)/.test(name)) ?? real[0];
  return (chosen && parseMac(chosen.mac)) ?? null;
}
