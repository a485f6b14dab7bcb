/** The order that adds an instance to a node, with the form for each role. */
import type { Fleet } from "../../lib/bus/types.ts";
import type { Order, OrderField, OrderForm } from "./orders.ts";

const POOL = ["relay", "store", "bridge"];
const EFFECTS: Record<string, string> = {
  processor: "A processor takes the next ID of the fleet, and a share of the aircraft.",
  receiver: "A receiver reads a station's feeds, and sends their frames to the fleet.",
  archiver: "An archiver writes flights to the fleet's bucket, or stands by while another one does. " +
    "It gets the bucket and the account of this node's other archiver.",
  relay:
    "A relay takes frames over HTTP from stations that cannot reach RabbitMQ. It needs a store and a bridge.",
  store: "A store joins the relays, and holds their messages until a bridge has delivered them.",
  bridge: "A bridge moves the frames that relays have taken into RabbitMQ.",
};
const RELAY_HINTS: Record<string, string> = {
  receiver: "Blank to send to RabbitMQ, unless all of this node's receivers use a relay.",
  relay: "The other relays of its pool. Blank for those that this node knows, if any.",
  store: "The relays to join. Blank for those that this node knows.",
  bridge: "The relays to read. Blank for those that this node knows.",
};

/** The node's name, with a number after it if an instance of the role already has that name. */
function freeName({ instances }: Fleet, role: string, node: string): string {
  const stem = node.replace(/[^\w-]+/g, "-").slice(0, 36);
  const taken = new Set(instances.map(({ instance }) => instance.toLowerCase()));
  for (let number = 1;; number++) {
    const name = number === 1 ? stem : `${stem}-${number}`;
    if (!taken.has(`skyfollower-${role}-${name}`.toLowerCase())) return name;
  }
}

/** The URLs of the fleet's relays that the node can reach. Blank for a node that already belongs to a relay pool. */
function relaysFor({ instances }: Fleet, node: string): string {
  if (instances.some((one) => one.node === node && one.supervised && POOL.includes(one.role ?? ""))) {
    return "";
  }
  return instances.flatMap(({ role, node: home, console_url: url }) => {
    const isReachable = url && (home === node || !/^https?:\/\/(127\.|localhost|\[::1\])/.test(url));
    return role === "relay" && isReachable ? [url] : [];
  }).join(",");
}

function formFor(fleet: Fleet, node: string, role: string): OrderForm {
  const fields: OrderField[] = [{ name: "role", label: "Role", value: role, choices: Object.keys(EFFECTS) }];
  if (role !== "processor") {
    const hint = role === "receiver"
      ? "The station's name."
      : "A name that no other instance of this role has.";
    fields.push({ name: "name", label: "Name", value: freeName(fleet, role, node), hint, required: true });
  }
  if (role === "receiver") {
    const hint = "Its feeds as host:port:tag, such as 192.168.1.20:30005:1090.";
    fields.push({ name: "sources", label: "RECEIVER_SOURCES", value: "", hint, required: true });
  }
  if (role in RELAY_HINTS) {
    const value = role === "receiver" ? "" : relaysFor(fleet, node);
    fields.push({ name: "relays", label: "RELAY_URLS", value, hint: RELAY_HINTS[role] });
  }
  fields.push({ name: "port", label: "HTTP_PORT", value: "", hint: "Blank for the next free port." });
  return { effect: EFFECTS[role], fields };
}

export function addOrder(fleet: Fleet, node: string): Order {
  return {
    domain: "Process",
    type: "Add",
    target: node,
    verb: "Add",
    label: "Add instance",
    title: `Add an instance on ${node}`,
    effect: EFFECTS.processor,
    formFor: ({ role = "processor" }) => formFor(fleet, node, role),
    argsOf: ({ role, name, sources, relays, port }) => ({
      role,
      ...name && { name },
      ...relays && { relay_urls: relays },
      ...(sources || port) &&
        { settings: { ...sources && { RECEIVER_SOURCES: sources }, ...port && { HTTP_PORT: port } } },
    }),
  };
}
