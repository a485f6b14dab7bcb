/** The buttons that open an order's dialog. A button is disabled while its order cannot be sent. */
import type { VNode } from "preact";
import type { Fleet } from "../../lib/bus/types.ts";
import type { Order } from "./orders.ts";
import { canSend } from "./reach.ts";

export interface OrderingProps {
  fleet: Fleet;
  onOrder(order: Order): void;
}

export function OrderButtons({ orders, fleet, onOrder }: OrderingProps & { orders: Order[] }): VNode | null {
  if (orders.length === 0) return null;
  return (
    <div class="row end">
      {orders.map((order) => (
        <button
          key={order.title}
          type="button"
          aria-label={order.title}
          disabled={!canSend(fleet, order)}
          onClick={() => onOrder(order)}
        >
          {order.label ?? order.verb}
        </button>
      ))}
    </div>
  );
}
