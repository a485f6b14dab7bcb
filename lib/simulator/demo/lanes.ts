/**
 * Who flies in the demo. A lane has one flight at a time, and an airframe belongs to one lane, so no airframe is in two
 * places at once. The types are real. The airlines and the registrations are invented.
 */
import type { FlightKind } from "../airspace.ts";
import { LETTERS } from "../identity.ts";
import { Random } from "../random.ts";

/** By designator: the model, its class as in ICAO Doc 8643, and its emitter category. */
export const TYPES = {
  A320: ["AIRBUS A-320", "L2J", "A3"],
  A21N: ["AIRBUS A-321neo", "L2J", "A3"],
  B738: ["BOEING 737-800", "L2J", "A3"],
  B38M: ["BOEING 737 MAX 8", "L2J", "A3"],
  E190: ["EMBRAER ERJ-190", "L2J", "A3"],
  B789: ["BOEING 787-9 Dreamliner", "L2J", "A5"],
  B77W: ["BOEING 777-300ER", "L2J", "A5"],
  A359: ["AIRBUS A-350-900", "L2J", "A5"],
  A388: ["AIRBUS A-380-800", "L4J", "A5"],
  B744: ["BOEING 747-400", "L4J", "A5"],
  B763: ["BOEING 767-300", "L2J", "A5"],
  DH8D: ["DE HAVILLAND CANADA DHC-8-400", "L2T", "A2"],
  AT76: ["ATR 72-600", "L2T", "A2"],
  C56X: ["CESSNA 560XL Citation Excel", "L2J", "A2"],
  GLF5: ["GULFSTREAM 5", "L2J", "A3"],
  E55P: ["EMBRAER EMB-505 Phenom 300", "L2J", "A2"],
  C172: ["CESSNA 172 Skyhawk", "L1P", "A1"],
  P28A: ["PIPER PA-28 Cherokee", "L1P", "A1"],
  DA42: ["DIAMOND DA-42 Twin Star", "L2P", "A1"],
  EC35: ["AIRBUS HELICOPTERS EC-135", "H2T", "A7"],
  R44: ["ROBINSON R-44 Raven", "H1P", "A7"],
  AS21: ["SCHLEICHER ASK-21", "L0-", "B1"],
  DISC: ["SCHEMPP-HIRTH Discus", "L0-", "B1"],
  BALL: ["BALLOON", "B0-", "B2"],
  A400: ["AIRBUS A-400M Atlas", "L4T", "A5"],
  K35R: ["BOEING KC-135R Stratotanker", "L4J", "A5"],
  EUFI: ["EUROFIGHTER Typhoon", "L2J", "A6"],
} as const;
type Designator = keyof typeof TYPES;

/** The first address of each country's ICAO block, and what its registrations begin with. */
const REGISTERS = {
  "United Kingdom": [0x400000, "G-Z"],
  Germany: [0x3c0000, "D-Z"],
  France: [0x380000, "F-Z"],
  Italy: [0x300000, "I-Z"],
  Netherlands: [0x480000, "PH-"],
  Sweden: [0x4a8000, "SE-"],
  Canada: [0xc00000, "C-Z"],
} as const;
type Country = keyof typeof REGISTERS;

export const AIRLINES = {
  ZZK: { name: "Kittiwake Airways", callsign: "KITTIWAKE", country: "United Kingdom" },
  ZZW: { name: "Wolkenweg", callsign: "WOLKE", country: "Germany" },
  ZZA: { name: "Air Alouette Bleue", callsign: "ALOUETTE", country: "France" },
  ZZV: { name: "Volarondine", callsign: "RONDINE", country: "Italy" },
  ZZT: { name: "Tamarack Intercontinental", callsign: "TAMARACK", country: "Canada" },
  ZZP: { name: "Polderpost Cargo", callsign: "POLDER", country: "Netherlands" },
  ZZS: { name: "Skarv Regional", callsign: "SKARV", country: "Sweden" },
} as const satisfies Record<string, { name: string; callsign: string; country: Country }>;

interface Service {
  kinds: readonly FlightKind[];
  types: readonly Designator[];
  /** How many lanes fly at all hours, and how many more by day. */
  lanes: readonly [always: number, byDay: number];
  /** How many airframes each lane has. */
  airframes: number;
  airline?: keyof typeof AIRLINES;
  /** What the callsigns of a military service begin with. */
  tactical?: string;
  /** The service's aircraft have no ADS-B, and are placed by MLAT. */
  isMlat?: boolean;
}

const BASED: readonly FlightKind[] = ["arrival", "departure", "arrival", "departure", "overflight"];
const VISITING: readonly FlightKind[] = ["arrival", "departure", "overflight", "overflight"];

const SERVICES: readonly Service[] = [
  { airline: "ZZK", kinds: BASED, types: ["A320", "A21N", "A320", "E190"], lanes: [3, 2], airframes: 14 },
  { airline: "ZZW", kinds: VISITING, types: ["A21N", "A320"], lanes: [2, 1], airframes: 30 },
  { airline: "ZZA", kinds: VISITING, types: ["B738", "B38M"], lanes: [2, 1], airframes: 30 },
  { airline: "ZZV", kinds: VISITING, types: ["B738", "E190"], lanes: [1, 1], airframes: 60 },
  { airline: "ZZT", kinds: VISITING, types: ["B789", "B77W", "A359", "A388"], lanes: [2, 1], airframes: 80 },
  { airline: "ZZP", kinds: VISITING, types: ["B744", "B763"], lanes: [1, 0], airframes: 20 },
  { airline: "ZZS", kinds: ["regional"], types: ["DH8D", "AT76"], lanes: [2, 0], airframes: 6 },
  { kinds: VISITING, types: ["C56X", "GLF5", "E55P"], lanes: [2, 0], airframes: 100 },
  { kinds: ["light"], types: ["C172", "DA42", "P28A"], lanes: [1, 1], airframes: 16 },
  { kinds: ["light"], types: ["P28A", "C172"], lanes: [1, 0], airframes: 8, isMlat: true },
  { kinds: ["circuit"], types: ["C172", "P28A"], lanes: [1, 0], airframes: 4 },
  { kinds: ["helicopter"], types: ["EC35", "R44"], lanes: [2, 0], airframes: 4 },
  { kinds: ["glider"], types: ["AS21", "DISC"], lanes: [2, 0], airframes: 6 },
  { kinds: ["balloon"], types: ["BALL"], lanes: [2, 0], airframes: 4 },
  { tactical: "ANVIL", kinds: ["patrol"], types: ["K35R", "A400"], lanes: [1, 0], airframes: 4 },
  { tactical: "FLINT", kinds: ["patrol"], types: ["EUFI"], lanes: [1, 0], airframes: 6, isMlat: true },
];

export interface Airframe {
  address: number;
  registration: string;
  type: Designator;
}

export interface Lane extends Omit<Service, "lanes" | "airframes"> {
  number: number;
  isByDayOnly: boolean;
  /** An even number of airframes, with the most frequent visitors first. */
  airframes: readonly Airframe[];
}

function airframeOf(
  serial: number,
  { airline, tactical }: Service,
  type: Designator,
  random: Random,
): Airframe {
  const home = random.pick<Country>(["United Kingdom", "United Kingdom", "Germany", "France"]);
  const [block, prefix] = REGISTERS[airline ? AIRLINES[airline].country : tactical ? "United Kingdom" : home];
  // Each multiplier has no factor in common with its range, so no two serials share an address or letters.
  const mark = serial * 5_003 % LETTERS.length ** 3;
  const letters = [2, 1, 0].map((place) =>
    LETTERS[Math.floor(mark / LETTERS.length ** place) % LETTERS.length]
  );
  return {
    address: block + serial * 9_973 % 0x8000,
    registration: tactical ? `ZZ${String(serial % 1_000).padStart(3, "0")}` : prefix + letters.join(""),
    type,
  };
}

function allLanes(): Lane[] {
  const random = new Random(1);
  const lanes: Lane[] = [];
  let serial = 0;
  for (const service of SERVICES) {
    const { types, lanes: [always, byDay] } = service;
    for (let count = 0; count < always + byDay; count++) {
      const airframes = Array.from(
        { length: service.airframes },
        (_, at) => airframeOf(++serial, service, types[(at + count) % types.length], random),
      );
      lanes.push({ ...service, number: lanes.length, isByDayOnly: count >= always, airframes });
    }
  }
  return lanes;
}

export const LANES: readonly Lane[] = allLanes();
