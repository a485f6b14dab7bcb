import type { VNode } from "preact";
import { Icon } from "../ui/icon.tsx";

/**
 * Links to photo sites. They are plain links, so no site learns of the aircraft or the station until the user clicks.
 */
export function PhotoLinks(
  { hex, registration }: { hex: string; registration: string | null },
): VNode | null {
  // An address that begins with ~ is made up, and names no airframe.
  const isAirframe = /^[0-9A-F]{6}$/.test(hex);
  const named = registration && encodeURIComponent(registration);
  const links = Object.entries({
    "Planespotters": isAirframe && `https://www.planespotters.net/hex/${hex}`,
    "JetPhotos": named && `https://www.jetphotos.com/registration/${named}`,
    "Wikimedia": named && `https://commons.wikimedia.org/w/index.php?search=%22${named}%22`,
  }).filter((link): link is [string, string] => Boolean(link[1]));
  if (links.length === 0) return null;
  return (
    <div role="group" aria-label="Photos">
      <h3>Photos on other sites</h3>
      <p class="row photos">
        {links.map(([name, url]) => (
          <a key={name} href={url} target="_blank" rel="noreferrer">
            {name} <Icon name="link" />
          </a>
        ))}
      </p>
    </div>
  );
}
