import { type Coordinates, Frame, SOURCE_TAGS } from "../protocol/frame.ts";
import { US_PER_MS, US_PER_SECOND } from "../protocol/time.ts";
import { runwaysCsv } from "./airports.ts";
import { Airspace, type FlightKind } from "./airspace.ts";
import { altitudeReply, identification } from "./encode.ts";
import { SENDABLE_ADVISORIES } from "./encode_advisory.ts";
import { Hearing, type HearingLimits } from "./hearing.ts";
import { identityOf, NOISE_BLOCK } from "./identity.ts";
import { MlatServer } from "./mlat.ts";
import { Random } from "./random.ts";
import { NOISE_DBFS, TENTHS_PER_DB } from "./signal.ts";
import { MODE_S_FRAMES_PER_SECOND, Transponder, UAT_FRAMES_PER_SECOND } from "./transponder.ts";
import { type TrueAdvisory, TrueFlight } from "./truth.ts";
import { type Conditions, conditionsOf, Weather } from "./weather.ts";

/** A flight that was planned beforehand, and the time until which it is heard. */
export interface PlannedFlight {
  flight: TrueFlight;
  endUs: number;
}

export interface TrafficOptions extends HearingLimits {
  /** How many are in view: when a flight ends, another begins. */
  aircraft: number;
  /** Default 1. */
  seed?: number;
  /** The airports and the weather are those of this seed, so that runs with other flights can share them. */
  siteSeed?: number;
  /** Default: for ever. */
  durationSeconds?: number;
  /** Default `DEFAULT_START_US`. */
  startUs?: number;
  /** The station, beside the main airport. Default `DEFAULT_CENTRE`. */
  centre?: Coordinates;
  /** Mode S (the default) or UAT. */
  link?: "1090" | "978";
  /** Flights take these kinds in turn. */
  kinds?: readonly FlightKind[];
  /** The first flights begin at the start of their paths, instead of being under way. */
  fromStart?: boolean;
  /** As `fromStart`, and a flight that the end of the run would cut short is left out, with none in its place. */
  wholeFlights?: boolean;
  /** No flight is heard for longer: it gives many short flights in a short run. */
  maxFlightSeconds?: number;
  /** So many of the first flights end within 90 s. */
  endingSoon?: number;
  /** The share of flights that change to 7700 halfway. Default 0. */
  emergencyShare?: number;
  /** The share of Mode S flights that have no ADS-B, and are placed by MLAT. Default 0. */
  mlatShare?: number;
  /** The share of flights that get an ACAS advisory after a third of their time, if airborne then. Default 0. */
  advisoryShare?: number;
  /** Replaces some of the weather that the seed gives. */
  weather?: Partial<Conditions>;
  /** The share of Mode S frames that are damaged, below 1. Default 0.003. */
  noiseShare?: number;
  /** In place of drawn flights: the one that is under way in each of the `aircraft` lanes, if any. Times never go back. */
  flightIn?(lane: number, timeUs: number): PlannedFlight | null;
  /** Called when a flight ends, unless none of its frames was heard. */
  onFlightEnd?(flight: TrueFlight): void;
}

export const DEFAULT_CENTRE: Coordinates = { latitude: 51.47, longitude: -0.46 };
export const DEFAULT_START_US = Date.UTC(2026, 2, 1, 12) * US_PER_MS;
/** The paths stay clear of the poles, where a straight line between waypoints is no longer one. */
export const MAX_CENTRE_LATITUDE = 85;

const AIRLINES: readonly FlightKind[] = ["arrival", "departure", "overflight"];
export const MODE_S_KINDS: readonly FlightKind[] = [
  ...AIRLINES,
  "light",
  "helicopter",
  "regional",
  ...AIRLINES,
  "overflight",
  ...AIRLINES,
  "light",
  ...AIRLINES,
];
const UAT_KINDS: readonly FlightKind[] = ["light", "light", "helicopter"];

/** Long enough for any tracker to confirm the aircraft and place it. */
const MIN_FLIGHT_US = 10 * US_PER_SECOND;

/**
 * A seeded sky: the same options give the same frames. They come in time order, on whole milliseconds
 * (which every feed format can carry), and each is a new object that the caller may keep.
 */
export class Traffic implements Iterable<Frame> {
  readonly startUs: number;
  readonly endUs: number;
  readonly centre: Coordinates;
  readonly weather: Weather;
  /** The rate without noise and results of MLAT, and with the frames that are not heard. */
  readonly framesPerSecond: number;
  noiseCount = 0;

  readonly #options: TrafficOptions;
  readonly #random: Random;
  /** For MLAT and advisories, so that asking for them changes no flight's identity or path. */
  readonly #extras: Random;
  readonly #mlat: MlatServer;
  readonly #airspace: Airspace;
  readonly #hearing: Hearing | null;
  readonly #uat: boolean;
  readonly #source: number;
  readonly #noiseShare: number;
  readonly #firstSerial: number;
  /** The aircraft send in turn, which keeps frames in order with no sorting. */
  readonly #inView: (Transponder | null)[];
  #flightCount = 0;
  #turn = 0;
  #nextUs: number;
  #lastAddress: number | undefined;
  #signalTenths = 0;
  /** The frames of a result of MLAT that are still to come, all at one time. */
  #results: Uint8Array[] = [];
  #resultsUs = 0;

  constructor(options: TrafficOptions) {
    this.#options = options;
    this.startUs = this.#nextUs = Math.floor((options.startUs ?? DEFAULT_START_US) / US_PER_MS) * US_PER_MS;
    this.endUs = this.startUs + (options.durationSeconds ?? Infinity) * US_PER_SECOND;
    this.centre = options.centre ?? DEFAULT_CENTRE;
    this.#uat = options.link === "978";
    this.#source = SOURCE_TAGS.indexOf(options.link ?? "1090");
    this.#noiseShare = this.#uat ? 0 : options.noiseShare ?? 0.003;
    this.framesPerSecond = options.aircraft * (this.#uat ? UAT_FRAMES_PER_SECOND : MODE_S_FRAMES_PER_SECOND);
    const { seed = 1, siteSeed = seed } = options;
    this.#random = new Random(seed);
    this.#extras = new Random(~seed);
    this.#mlat = new MlatServer(new Random(this.#extras.integer(0, 1 << 30)));
    this.weather = new Weather({ ...conditionsOf(siteSeed), ...options.weather }, this.centre);
    this.#firstSerial = this.#random.integer(4, 1 << 20);
    const site = siteSeed === seed ? this.#random : new Random(siteSeed);
    // A seed's first number is the serial above, and its airports come from the numbers after that.
    if (site !== this.#random) site.fraction();
    this.#airspace = new Airspace(this.centre, this.#random, site);
    this.#hearing = options.blindSector || options.floorFt
      ? new Hearing(options, this.centre, this.#airspace.airports, this.weather)
      : null;
    this.#inView = Array.from(
      { length: options.aircraft },
      (_, slot) => this.#begin(slot, this.startUs, true),
    );
  }

  /** The airports' runways, in the layout of OurAirports' runways.csv. */
  runwaysCsv(): string {
    return runwaysCsv(this.#airspace.airports, this.weather);
  }

  /** How far the sky has come. */
  get nowUs(): number {
    return this.#nextUs;
  }

  /** The next frame that is due before `beforeUs`, if any. Passing a frame to `reuse` saves making one. */
  next(beforeUs = Infinity, reuse?: Frame): Frame | null {
    if (this.#results.length > 0) {
      if (this.#resultsUs >= beforeUs) return null;
      return this.#fill(reuse ?? new Frame(), this.#results.shift()!, this.#resultsUs, true);
    }
    while (this.#nextUs < this.endUs && this.#inView.length > 0) {
      const timeUs = this.#nextUs;
      if (timeUs >= beforeUs) return null;
      const bytes = this.#random.chance(this.#noiseShare) ? this.#noise() : this.#takeTurn(timeUs);
      if (bytes !== null) return this.#fill(reuse ?? new Frame(), bytes, timeUs, false);
    }
    this.stop();
    return null;
  }

  *[Symbol.iterator](): Iterator<Frame> {
    for (let frame = this.next(); frame !== null; frame = this.next()) yield frame;
  }

  get ended(): boolean {
    return this.#inView.length === 0;
  }

  /** Ends every flight in view, as the end of the duration does. */
  stop(): void {
    for (const transponder of this.#inView.splice(0)) this.#end(transponder);
  }

  #fill(frame: Frame, bytes: Uint8Array, timeUs: number, isMlat: boolean): Frame {
    frame.start = 0;
    frame.bytes = bytes;
    frame.length = bytes.length;
    frame.timeUs = timeUs;
    frame.source = this.#source;
    frame.signalDbfs = isMlat ? NaN : this.#signalTenths / TENTHS_PER_DB;
    frame.isMlat = isMlat;
    return frame;
  }

  #takeTurn(timeUs: number): Uint8Array | null {
    const slot = this.#turn++ % this.#inView.length;
    const elapsedMs = (this.#turn + this.#random.fraction() * 0.9) / this.framesPerSecond * 1_000;
    this.#nextUs = this.startUs + Math.floor(elapsedMs) * US_PER_MS;
    let transponder = this.#inView[slot];
    // An empty slot stays empty, unless a timetable may have another flight for that slot.
    const needsFlight = transponder === null
      ? this.#options.flightIn !== undefined
      : timeUs >= transponder.endUs;
    if (needsFlight) {
      this.#end(transponder);
      transponder = this.endUs - timeUs < MIN_FLIGHT_US ? null : this.#begin(slot, timeUs, false);
      this.#inView[slot] = transponder;
    }
    if (transponder === null) return null;
    const bytes = this.#uat ? transponder.uat(timeUs) : transponder.modeS(timeUs);
    this.#signalTenths = transponder.signalTenths;
    if (!transponder.flight.hasAdsb) {
      this.#results = this.#mlat.resultsAt(transponder.flight, timeUs, transponder.isHeard);
      this.#resultsUs = timeUs;
    }
    return transponder.isHeard ? bytes : null;
  }

  #end(transponder: Transponder | null): void {
    if (transponder?.flight.frameCount) this.#options.onFlightEnd?.(transponder.flight);
  }

  #begin(slot: number, timeUs: number, isFirst: boolean): Transponder | null {
    if (this.#options.flightIn) {
      const planned = this.#options.flightIn(slot, timeUs);
      return planned && new Transponder(planned.flight, planned.endUs, false, this.#random, this.#hearing);
    }
    const { kinds = this.#uat ? UAT_KINDS : MODE_S_KINDS, emergencyShare = 0 } = this.#options;
    const number = this.#flightCount++;
    const kind = kinds[number % kinds.length];
    const identity = identityOf(this.#firstSerial + number, kind, this.#random);
    const path = this.#airspace.plan(kind);
    const [skippedUs, heardUs] = this.#heardPart(
      path[path.length - 1].seconds * US_PER_SECOND,
      number,
      isFirst,
    );
    if (this.#options.wholeFlights && timeUs + heardUs > this.endUs) return null;
    const flight = new TrueFlight(identity, kind, path, timeUs - skippedUs, this.centre, this.weather);
    const spanUs = Math.min(heardUs, this.endUs - timeUs);
    if (this.#random.chance(emergencyShare)) flight.emergencyUs = timeUs + Math.round(spanUs / 2);
    flight.hasAdsb = this.#uat || !this.#extras.chance(this.#options.mlatShare ?? 0);
    if (this.#extras.chance(this.#options.advisoryShare ?? 0)) {
      flight.advisory = this.#advisory(flight, timeUs + Math.round(spanUs / 3));
    }
    this.#lastAddress = flight.address;
    return new Transponder(flight, timeUs + spanUs, identity.gillham, this.#random, this.#hearing);
  }

  /** The threat is the flight that began before this one, however far away that flight is. */
  #advisory(flight: TrueFlight, beginUs: number): TrueAdvisory | null {
    const endUs = beginUs + this.#extras.integer(15, 30) * US_PER_SECOND;
    if (flight.stateAt(beginUs).onGround || flight.stateAt(endUs).onGround) return null;
    if (this.#uat) return { advisory: "unspecified", beginUs, endUs };
    return { advisory: this.#extras.pick(SENDABLE_ADVISORIES), threat: this.#lastAddress, beginUs, endUs };
  }

  /** How much of a path goes by before the station hears the aircraft, and for how long it then does. */
  #heardPart(pathUs: number, number: number, isFirst: boolean): [number, number] {
    const { fromStart, wholeFlights, maxFlightSeconds = Infinity, endingSoon = 0 } = this.#options;
    const longestUs = Math.min(pathUs, maxFlightSeconds * US_PER_SECOND);
    if (fromStart || wholeFlights) return [0, longestUs];
    const skippedUs = this.#random.between(0, pathUs - longestUs);
    if (!isFirst) return [skippedUs, longestUs];
    const leftUs = number < endingSoon
      ? (15 + 75 * number / endingSoon) * US_PER_SECOND
      : this.#random.between(MIN_FLIGHT_US, longestUs);
    const heardUs = Math.min(leftUs, longestUs);
    return [skippedUs + longestUs - heardUs, heardUs];
  }

  /** A garbled reply, which names an address that nothing confirms, or a squitter that fails its CRC. */
  #noise(): Uint8Array {
    const random = this.#random;
    const address = NOISE_BLOCK + random.integer(0, 0xfffff);
    this.noiseCount++;
    this.#signalTenths = NOISE_DBFS * TENTHS_PER_DB;
    if (random.chance(0.7)) return altitudeReply(random.pick([0, 4, 20]), address, random.between(0, 50_000));
    const bytes = identification(address, "");
    // A burst of at most 24 bits never passes the CRC, and three wrong bits are more than a receiver repairs.
    const at = random.integer(4, 10);
    for (let offset = 0; offset < 3; offset++) bytes[at + offset] ^= random.integer(1, 255);
    return bytes;
  }
}

/** The runways of a sky that has not begun. */
export function runwaysCsvOf(options: Partial<TrafficOptions>): string {
  return new Traffic({ ...options, aircraft: 0 }).runwaysCsv();
}

/** A whole run in memory, with the truth of its flights in the order in which they began. */
export function simulateTraffic(
  options: TrafficOptions & { durationSeconds: number },
): { frames: Frame[]; flights: TrueFlight[]; noiseCount: number; runwaysCsv: string } {
  const flights: TrueFlight[] = [];
  const traffic = new Traffic({ ...options, onFlightEnd: (flight) => flights.push(flight) });
  const frames = [...traffic];
  flights.sort((a, b) => a.firstUs - b.firstUs);
  return { frames, flights, noiseCount: traffic.noiseCount, runwaysCsv: traffic.runwaysCsv() };
}
