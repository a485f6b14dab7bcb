/** GET /api/alerts and POST /api/alerts/test. */
import { z } from "zod";
import { HttpError } from "../http/api.ts";
import type { Alert, DestinationStatus, RecentAlert } from "../protocol/alert.ts";
import { ALERT_LIST, TEST_ALERT_RECEIPT } from "../protocol/schemas/alert.ts";
import type { Role } from "../runtime/role.ts";
import { alertIdOf, decodeAlert } from "./body.ts";
import type { AlertJournal } from "./journal.ts";
import { styleOf } from "./style.ts";
import { wordingOf } from "./wording.ts";

interface AlertSource {
  journal: AlertJournal;
  destinations(): DestinationStatus[];
  raise(alert: Alert): void;
}

function recentAlerts(role: Role, journal: AlertJournal, count: number): RecentAlert[] {
  const style = styleOf(role.settings);
  return journal.latest(count).map(({ id, body }) => {
    const alert = decodeAlert(body);
    const { title, text } = wordingOf(alert, style);
    const deliveries = journal.deliveries(id);
    const waiting = deliveries.filter(({ fate }) => fate === "waiting");
    return { alert, title, text, waiting_for: waiting.map(({ destination }) => destination), deliveries };
  });
}

export function mountAlertRoutes(role: Role, { journal, destinations, raise }: AlertSource): void {
  const { api, instance } = role;
  api.route({
    method: "GET",
    path: "/api/alerts",
    summary: "Recent alerts, newest first, and the state of each destination",
    reply: ALERT_LIST,
    query: z.object({ limit: z.coerce.number().int().min(1).max(1_000).default(50) }),
  }, ({ query }) => ({ alerts: recentAlerts(role, journal, query.limit), destinations: destinations() }));

  api.route({
    method: "POST",
    path: "/api/alerts/test",
    summary: "Sends a test alert to every destination",
    reply: TEST_ALERT_RECEIPT,
    status: 202,
  }, () => {
    const names = destinations().map(({ name }) => name);
    if (names.length === 0) {
      throw new HttpError(
        409,
        "alerts have nowhere to go: set MQTT_HOST, WEBHOOK_URLS, NTFY_URLS or DISCORD_WEBHOOK_URLS",
      );
    }
    const id = alertIdOf(crypto.randomUUID());
    raise({ alert_id: id, kind: "test", alerted_at: new Date().toISOString(), instance });
    return { alert_id: id, destinations: names };
  });
}
