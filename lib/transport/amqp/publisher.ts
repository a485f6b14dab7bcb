import { detachTrailer } from "../../protocol/batch.ts";
import { ARCHIVE_QUEUE, FRAMES_EXCHANGE } from "../../protocol/names.ts";
import type { Settings } from "../../runtime/settings/table.ts";
import type { Publisher } from "../transport.ts";
import { ConfirmedSender, type Route } from "./confirms.ts";
import { AmqpLink, type LinkOptions } from "./link.ts";
import { declareFramesExchange, ensureQueue } from "./topology.ts";

function openPublisher(settings: Settings, route: Route, options: LinkOptions): Publisher {
  let sender: ConfirmedSender;
  const link = new AmqpLink(settings, {
    ...options,
    async setUp(session) {
      await options.setUp(session);
      sender = await ConfirmedSender.open(session);
    },
  });
  return {
    health: link.health,
    publish: (messages) => link.session ? sender.send(route, messages) : Promise.reject(link.unavailable()),
    onAvailable: (listener) => link.onAvailable(listener),
    close: () => link.close(),
  };
}

/** Batches of frames, to whichever processor the exchange picks for their aircraft. */
export function openFramePublisher(settings: Settings, stopping?: AbortSignal): Publisher {
  // A publisher cannot know the release of every processor that is bound, stopped, or about to join.
  return openPublisher(settings, { exchange: FRAMES_EXCHANGE, partsOf: detachTrailer }, {
    purpose: "frames publisher",
    stopping,
    setUp: async (session) => void await declareFramesExchange(session, settings.RABBITMQ_QUEUE_TYPE),
  });
}

/** Completed flights, as gzipped JSON. It declares their queue, so none is lost before the first archiver. */
export function openFlightPublisher(settings: Settings, stopping?: AbortSignal): Publisher {
  const properties = { contentType: "application/json", contentEncoding: "gzip" };
  return openPublisher(settings, { exchange: "", routingKey: ARCHIVE_QUEUE, properties }, {
    purpose: "flights publisher",
    healthName: "RabbitMQ (archive queue)",
    stopping,
    setUp: (session) => ensureQueue(session, ARCHIVE_QUEUE, settings.RABBITMQ_QUEUE_TYPE),
  });
}
