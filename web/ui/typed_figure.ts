import { useState } from "preact/hooks";
import { units } from "../app/display.ts";

interface TypedFigure {
  /** The figure in the form in which it is stored. */
  value: string;
  onChange(value: string): void;
  /** From the stored form to the chosen units. */
  toShown(value: string): string;
  /** From what the user has typed to the stored form. */
  toStored(text: string): string;
}

/**
 * The text of a field for a figure, and the function that takes what is typed there. The typed text is shown until the
 * value or the units are changed from elsewhere, so that a conversion does not rewrite the text during the typing.
 */
export function useTypedFigure(
  { value, onChange, toShown, toStored }: TypedFigure,
): [text: string, type: (text: string) => void] {
  const { system } = units();
  const [typed, setTyped] = useState({ text: "", value: "", system });
  const type = (text: string): void => {
    const value = toStored(text);
    setTyped({ text, value, system });
    onChange(value);
  };
  return [typed.value === value && typed.system === system ? typed.text : toShown(value), type];
}
