import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { SettingsPage } from "../../lib/protocol/settings.ts";
import { shortInstance } from "../app/format.ts";
import { useAction } from "../app/hooks.ts";
import { Notice } from "../ui/basics.tsx";
import { ErrorText } from "../ui/form.tsx";
import type { Source } from "./source.ts";

function placeOf({ settings: { LATITUDE, LONGITUDE } }: SettingsPage): string | null {
  return LATITUDE.value === null ? null : `${Number(LATITUDE.value)}, ${Number(LONGITUDE.value)}`;
}

/**
 * A fleet with one receiver has a single card for the position. This notice appears when the receiver's own position
 * differs from that card's.
 */
export function OtherPosition({ home, receiver }: { home: SettingsPage; receiver: Source }): VNode | null {
  const giving = useAction();
  const place = placeOf(home);
  useEffect(() => void receiver.refresh(), [place]);
  if (!receiver.data || placeOf(receiver.data) === place) return null;
  const { instance, settings: { LATITUDE: { fixed_by: fixedBy } } } = receiver.data;
  const theirs = placeOf(receiver.data);
  const { LATITUDE, LONGITUDE } = home.settings;
  const give = (): Promise<void> => receiver.save({ LATITUDE: LATITUDE.value, LONGITUDE: LONGITUDE.value });
  return (
    <Notice tone="warn" title={`${shortInstance(instance)} has ${theirs ? "another" : "no"} position`}>
      {theirs && `The receiver measures its range from ${theirs}. `}
      {fixedBy && `That position is fixed by ${fixedBy}, and can only be changed there.`}
      {!fixedBy && place && (
        <button type="button" disabled={giving.busy} onClick={() => giving.run(give)}>
          Give the receiver {place}
        </button>
      )}
      <ErrorText error={giving.error} />
    </Notice>
  );
}
