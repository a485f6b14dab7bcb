import type { VNode } from "preact";
import type { Status } from "../../lib/protocol/status.ts";
import type {
  BridgeDetail,
  LinkStatus,
  RelayDetail,
  StoreDetail,
  TopicDepth,
} from "../../lib/relay/status.ts";
import { ago, bytes, count } from "../app/format.ts";
import { Availability, Card, Facts, Meter } from "../ui/basics.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, Noted, Table } from "../ui/table.tsx";

function Topics({ topics }: { topics: TopicDepth[] }): VNode {
  return (
    <Card title="Topics">
      <Table
        rows={topics}
        keyOf={({ topic }) => topic}
        empty={<Empty title="Nothing is waiting">Every message has been taken.</Empty>}
        columns={[
          { head: "Topic", class: "text", cell: ({ topic }) => topic },
          { head: "Depth", class: "number", cell: ({ depth }) => count(depth) },
        ]}
      />
    </Card>
  );
}

function Links<Link extends LinkStatus>(
  { title, links, none, more = [] }: { title: string; links: Link[]; none: string; more?: Column<Link>[] },
): VNode {
  return (
    <Card title={title}>
      <Table
        rows={links}
        keyOf={(link) => `${link.instance_id} ${link.address}`}
        empty={<Empty title="None yet">{none}</Empty>}
        columns={[
          {
            head: "Address",
            class: "text",
            cell: (link) => <Noted note={link.detail}>{link.address}</Noted>,
          },
          { head: "State", cell: (link) => <Availability available={link.reachable} /> },
          ...more,
        ]}
      />
    </Card>
  );
}

function Relay({ relay, now }: { relay: RelayDetail; now: string }): VNode {
  const { pipe, failure_file: failures } = relay;
  const silent = relay.relays.filter((link) =>
    !relay.peers.some((peer) => peer.instance_id === link.instance_id)
  );
  return (
    <>
      <Topics topics={relay.topics} />
      <Links
        title="Stores"
        links={relay.stores}
        none="Start a store with this relay in its RELAY_URLS. Until then, posts are refused."
        more={[
          { head: "Availability", cell: (store) => <Meter share={store.availability} /> },
          { head: "Holds", class: "number extra", cell: (store) => count(store.references) },
        ]}
      />
      <Links
        title="Peers"
        links={[...relay.peers, ...silent.map((link) => ({ ...link, last_sync_at: null }))]}
        none="Name other relays in RELAY_URLS to pool with them."
        more={[{ head: "Last sync", class: "number", cell: (peer) => ago(peer.last_sync_at, now) }]}
      />
      <Card title="Pipe">
        <Facts
          of={{
            "Backlog": count(pipe.backlog),
            "In flight": `${count(pipe.in_flight)} of ${count(pipe.max_in_flight)}`,
            "Workers": pipe.workers,
            "Last sync": ago(relay.last_sync_at, now),
            "Failure file": `${bytes(failures.bytes)} of ${bytes(failures.max_bytes)}`,
          }}
        />
      </Card>
    </>
  );
}

function Store({ store }: { store: StoreDetail }): VNode {
  return (
    <>
      <Topics topics={store.topics} />
      <Card title="Capacity">
        <Facts
          of={{
            "Availability": <Meter share={store.availability} />,
            "Messages": count(store.messages),
            "Size": `${bytes(store.bytes)} of ${bytes(store.max_bytes)}`,
            "A commit takes": `${store.commit_ms.toFixed(1)} ms`,
          }}
        />
      </Card>
      <Links title="Relays" links={store.relays} none="Name the relays to join in RELAY_URLS." />
    </>
  );
}

function Bridge({ bridge, now }: { bridge: BridgeDetail; now: string }): VNode {
  return (
    <>
      <Links title="Relays" links={bridge.relays} none="Name the relays to read from in RELAY_URLS." />
      <Links title="Stores" links={bridge.stores} none="A store is listed once a relay names it." />
      <Card title="Delivery">
        <Facts of={{ "Topic": bridge.topic, "Last delivery": ago(bridge.last_delivery_at, now) }} />
      </Card>
    </>
  );
}

/** The cards that only a relay, a store or a bridge has. */
export function RelayCards({ status: { detail, now } }: { status: Status }): VNode | null {
  if (detail.relay) return <Relay relay={detail.relay as RelayDetail} now={now} />;
  if (detail.store) return <Store store={detail.store as StoreDetail} />;
  return detail.bridge ? <Bridge bridge={detail.bridge as BridgeDetail} now={now} /> : null;
}
