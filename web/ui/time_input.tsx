import type { ComponentProps, VNode } from "preact";
import { TextInput } from "./form.tsx";
import { Icon } from "./icon.tsx";

const DAY = /^\d{4}-\d\d-\d\d/;

/** A day or a time as text, with the browser's calendar for its day. */
export function TimeInput(props: ComponentProps<typeof TextInput>): VNode {
  const { value, onChange } = props;
  return (
    <div class="time-input">
      <TextInput {...props} />
      <Icon name="calendar" />
      <input
        type="date"
        tabIndex={-1}
        aria-hidden="true"
        value={DAY.exec(value)?.[0] ?? ""}
        onClick={(event) => event.currentTarget.showPicker()}
        onChange={({ currentTarget: { value: day } }) =>
          onChange(day && DAY.test(value) ? value.replace(DAY, day) : day)}
      />
    </div>
  );
}
