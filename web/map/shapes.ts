/** The outlines of aircraft as seen from above, nose up, in pixels of the map around the aircraft's position. */

/** The categories that the map's filter offers. Each category is also the name of the shape on its button. */
export const CATEGORIES = {
  airliner: "Airliner",
  heavy: "Heavy",
  business_jet: "Business jet",
  turboprop: "Turboprop",
  light: "Light",
  helicopter: "Helicopter",
  glider: "Glider",
  balloon: "Balloon",
  fighter: "Fighter",
  drone: "Drone",
  vehicle: "Vehicle",
  unknown: "Unknown",
} as const;
export type Category = keyof typeof CATEGORIES;

export type ShapeName =
  | Category
  | "regional_jet"
  | "four_jet"
  | "four_turboprop"
  | "light_twin"
  | "airship"
  | "parachute"
  | "obstacle";

export interface Shape {
  /** What the shape is called. */
  label: string;
  category: Category;
  /** SVG path data. */
  path: string;
  /**
   * Whether the shape turns with the track. While the track is unknown, "always" draws a dot in place of the shape,
   * and "if_known" draws the shape upright.
   */
  turning: "always" | "if_known" | "never";
}

type Corner = [x: number, y: number];
type Part = Corner[];

/** From "x,y x,y". */
function corners(text: string): Part {
  return text.split(" ").map((pair) => pair.split(",").map(Number) as Corner);
}

function mirrored(part: Part): Part {
  return part.map(([x, y]): Corner => [-x, y]).reverse();
}

/** A part on the centre line, from the corners of its right half. */
function whole(rightHalf: string): Part {
  return [...corners(rightHalf), ...mirrored(corners(rightHalf))];
}

/** A part on the right, and its twin on the left. */
function pair(right: Part): Part[] {
  return [right, mirrored(right)];
}

function box(x: number, y: number, width: number, length: number): Part {
  const [left, right] = [x - width / 2, x + width / 2];
  return [[left, y], [right, y], [right, y + length], [left, y + length]];
}

function oval(x: number, y: number, across: number, along: number): Part {
  return Array.from({ length: 16 }, (_, step): Corner => {
    const angle = step * Math.PI / 8;
    return [x + across * Math.cos(angle), y + along * Math.sin(angle)];
  });
}

/** An engine whose front is at `y`, with its propeller. */
function propeller(x: number, y: number, span: number, length: number): Part[] {
  return [box(x, y, 1.7, length), box(x, y + 0.3, span, 0.8)];
}

/**
 * Every part is made to run clockwise, because parts that run in opposite directions leave a hole where they overlap.
 */
function pathOf(parts: Part[]): string {
  return parts.map((part) => {
    const area = part.reduce((sum, [x, y], at) => sum + part.at(at - 1)![0] * y - x * part.at(at - 1)![1], 0);
    const clockwise = area > 0 ? part : part.toReversed();
    return `M${clockwise.map(([x, y]) => `${x.toFixed(2)} ${y.toFixed(2)}`).join("L")}Z`;
  }).join("");
}

function shape(
  label: string,
  category: Category,
  parts: Part[],
  turning: Shape["turning"] = "always",
): Shape {
  return { label, category, path: pathOf(parts), turning };
}

export const DOT: string = pathOf([oval(0, 0, 4, 4)]);

export const SHAPES: Record<ShapeName, Shape> = {
  airliner: shape("Airliner", "airliner", [
    whole(
      "0,-12.5 0.9,-11.6 1.5,-9.5 1.5,-3.4 11.5,2.6 11.5,4 4.2,1.6 1.5,1.6 1.3,7.8 4.8,10.8 4.8,12 0,11.2",
    ),
    ...pair(box(4.4, -4.4, 1.9, 3.6)),
  ]),
  regional_jet: shape("Regional jet", "airliner", [
    whole("0,-12.5 0.8,-11.2 1.3,-9 1.3,-2.6 9.8,2.2 9.8,3.4 1.3,1.4 1.2,7 0.6,9 4,11.2 4,12.3 0,11.2"),
    ...pair(box(2.2, 3.8, 2, 3.8)),
  ]),
  heavy: shape("Heavy, two engines", "heavy", [
    whole("0,-15.5 1.2,-14.4 2,-11.6 2,-4.8 15,4 15,5.4 5.4,1.8 2,1.8 1.7,9.6 6,13.6 6,15 0,13.8"),
    ...pair(box(5.6, -5.8, 2.7, 4.6)),
  ]),
  four_jet: shape("Heavy, four engines", "heavy", [
    whole(
      "0,-15.5 1.3,-14.4 2.1,-11.4 2.1,-5.8 15.5,5 15.5,6.8 6,2.2 2.1,1.6 1.7,9.6 6.4,13.8 6.4,15.4 0,13.8",
    ),
    ...pair(box(5.7, -6, 2.1, 4.4)),
    ...pair(box(10.2, -2.4, 2.1, 4.4)),
  ]),
  business_jet: shape("Business jet", "business_jet", [
    whole("0,-10 0.8,-8.4 1.3,-6.2 1.3,-2.8 8.6,1.4 9.2,3.2 1.3,0.9 1.1,5 0.5,6.6 3.8,8.8 3.8,9.9 0,8.8"),
    ...pair(oval(2.3, 4, 1.15, 2.1)),
  ]),
  turboprop: shape("Turboprop", "turboprop", [
    whole("0,-10.5 0.9,-9.6 1.4,-7.8 1.4,-2.6 12,-1.8 12,-0.2 1.4,0.6 1.3,5 0.7,8.2 4.2,8.9 4.2,10.4 0,10.6"),
    ...propeller(4.6, -5.8, 4.4, 6.6).flatMap(pair),
  ]),
  four_turboprop: shape("Turboprop, four engines", "turboprop", [
    whole("0,-11.5 1.3,-10.6 2,-8.4 2,-3 15,-2.4 15,-0.6 2,1 1.9,5.6 1.1,8.6 5.8,9.8 5.8,11.4 0,11.8"),
    ...[4.8, 9.4].flatMap((x) => propeller(x, -6.2, 3.6, 4.4)).flatMap(pair),
  ]),
  light: shape("Light aircraft", "light", [
    whole("0,-7.6 1.1,-6 1.4,-3.8 9.5,-3.6 9.5,-1.2 1.3,-0.6 0.55,5 3.4,5.5 3.4,7.2 0,7.4"),
    box(0, -7.1, 5, 0.8),
  ]),
  light_twin: shape("Light twin", "light", [
    whole("0,-8.4 0.9,-7 1.3,-4.6 1.3,-2.6 9.8,-2 9.8,-0.2 1.3,0.8 0.55,5.6 3.5,6.2 3.5,7.8 0,7.8"),
    ...propeller(3.7, -5.4, 3.4, 5).flatMap(pair),
  ]),
  helicopter: shape("Helicopter", "helicopter", [
    oval(0, -2, 2.9, 5.2),
    whole("1.1,2 0.55,9 2.8,9 2.8,10.3 0.55,10.3 0.5,12"),
    ...pair(corners("-7.6,-8.8 -6.8,-9.6 7.6,4.8 6.8,5.6")),
  ], "if_known"),
  glider: shape("Glider", "glider", [
    whole(
      "0,-6.4 0.8,-5.4 1.1,-3.6 1.1,-2.6 7,-2.5 14,-1.9 14,-0.7 7,-0.3 0.9,-0.1 0.55,6.2 2.8,6.5 2.8,7.6 0,7.7",
    ),
  ]),
  balloon: shape("Balloon", "balloon", [
    whole("0,-10 2.8,-9.5 5.2,-8 6.7,-5.7 7.1,-3.2 6.4,-0.6 4.6,2 2,5"),
    ...pair(corners("1.2,4.8 2,4.8 1.7,7.4 1,7.4")),
    box(0, 7.2, 3.8, 2.8),
  ], "never"),
  airship: shape("Airship", "balloon", [
    oval(0, 0, 4.8, 12),
    whole("2,6.4 4.8,8.4 4.8,10.4 0,10"),
    ...pair(box(5, -0.5, 1.8, 2.6)),
  ], "if_known"),
  parachute: shape("Parachute or paraglider", "glider", [
    whole("0,-8 3.6,-7.4 6.6,-5.4 8.2,-2 4.4,-3.2 0,-3.6"),
    ...pair(corners("7,-2.6 7.8,-2.2 0.4,5.4 0,4.6")),
    box(0, -4, 0.7, 8),
    oval(0, 6, 1.6, 2.5),
  ], "never"),
  fighter: shape("Fighter", "fighter", [
    whole(
      "0,-12 0.9,-8.6 1.3,-5 2.3,-2.2 7.6,3.8 7.6,5.6 2.2,5.6 2.2,6.6 4.8,9.4 4.8,10.6 1.4,10 1.1,11 0,11",
    ),
    ...pair(box(7.6, 1.4, 0.8, 4.6)),
  ]),
  drone: shape("Drone", "drone", [
    box(0, -2.6, 3.8, 5.2),
    ...pair(corners("-5.4,-4.4 -4.4,-5.4 5.4,4.4 4.4,5.4")),
    ...[-5, 5].flatMap((y) => pair(oval(5, y, 2.8, 2.8))),
  ], "if_known"),
  // A lorry and a mast are easier to tell from the side.
  vehicle: shape("Vehicle", "vehicle", [
    corners("-9,-5.5 2.4,-5.5 2.4,0 3.4,0 3.4,-3.6 6.6,-3.6 9,-0.4 9,3 -9,3"),
    ...pair(oval(5, 3.6, 2.2, 2.2)),
  ], "never"),
  obstacle: shape(
    "Mast or obstacle",
    "vehicle",
    [
      ...pair(corners("-0.5,-7 0.7,-7 4.8,8 3.2,8")),
      box(0, -11, 1, 6),
      box(0, -7.4, 7, 1.1),
      box(0, 0, 4, 1),
      box(0, 3.6, 6, 1),
      box(0, 7.2, 12, 1.2),
    ],
    "never",
  ),
  unknown: shape("Kind not known", "unknown", [whole("0,-8.5 6.4,7.5 0,3.8")]),
};
