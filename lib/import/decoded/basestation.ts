/**
 * Reads BaseStation (SBS) logs, as port 30003 gives them. A line is MSG, its type from 1 to 8, two IDs, the address, an
 * ID, the date and time of reception, those of logging, and then the values that the message had. Pure.
 */
import { Source } from "../../protocol/radio.ts";
import { Quantity } from "../../protocol/series.ts";
import { ON_GROUND_FT } from "../../protocol/tracks.ts";
import type { Zone } from "../../protocol/zone.ts";
import { altitudeMslFt } from "../../tracking/height.ts";
import { LogClock } from "./log_clock.ts";
import type { Track } from "./track.ts";
import { TrackBuilder } from "./track_builder.ts";
import {
  addressIn,
  altitudeFtIn,
  callsignIn,
  headingDegIn,
  isPlace,
  isTime,
  speedKtIn,
  verticalFpmIn,
} from "./values.ts";

/** The places of the fields in a line. Each date is followed by its time. */
const Field = {
  KIND: 0,
  TYPE: 1,
  ADDRESS: 4,
  DATE: 6,
  LOGGED_DATE: 8,
  CALLSIGN: 10,
  ALTITUDE: 11,
  SPEED: 12,
  TRACK: 13,
  LATITUDE: 14,
  LONGITUDE: 15,
  VERTICAL_RATE: 16,
  SQUAWK: 17,
  ON_GROUND: 21,
};
/** The types of the messages that an aircraft sends with its position or its velocity. The others are replies. */
const [SURFACE_TYPE, SQUITTER_TYPES] = ["2", ["2", "3", "4"]];
/** mlat-client's extended format has MLAT in place of MSG. */
const MESSAGE = /^\W{0,3}(MSG|MLAT)"?([,;\t])/i;
/** BaseStation's notes of what its user did, and headers and comments. */
const OTHER_LINE = /^\W{0,3}(SEL|ID|AIR|STA|CLK)"?[,;\t]|^\W*$|^\s*#|^\D*$/i;
/**
 * A track with fewer lines is dropped. A decoder without a tracker passes on damaged addresses, and one seldom comes
 * this often.
 */
const LEAST_LINES = 5;
/** A callsign or a squawk must come this many times in a row to replace another, since replies are not checked. */
const [IDENT_VOTES, SQUAWK_VOTES, EMERGENCY_VOTES] = [2, 2, 4];
const SWEEP_EVERY_US = 30e6;

class Votes {
  #value = "";
  #count = 0;

  /** How many times in a row the value has now come. */
  add(value: string): number {
    this.#count = value === this.#value ? this.#count + 1 : 1;
    this.#value = value;
    return this.#count;
  }
}

interface Heard {
  builder: TrackBuilder;
  idents: Votes;
  squawks: Votes;
  isOnGround: boolean;
  /** The number of the file in which the aircraft's track began. */
  fileNumber: number;
}

/** NaN for a blank field. A spreadsheet may have written a decimal comma. */
function numberOf(field = ""): number {
  return field === "" ? NaN : Number(field.includes(",") ? field.replace(",", ".") : field);
}

/** One reader serves every log of an import, so that a flight goes on from one file into the next. */
export class BaseStationReader {
  /** The number of the file that is being read. */
  fileNumber = 0;
  readonly #clock: LogClock;
  readonly #aircraft = new Map<string, Heard>();
  #sweptAtUs = NaN;

  /** `onTrack` is also told in which file the track began. */
  constructor(
    zone: Zone,
    private readonly ttlUs: number,
    private readonly onTrack: (track: Track, fileNumber: number) => void,
  ) {
    this.#clock = new LogClock(zone);
  }

  /** The first file that has a part of a flight which is still open, or Infinity. */
  get firstOpenFileNumber(): number {
    return this.#aircraft.values().reduce((first, { fileNumber }) => Math.min(first, fileNumber), Infinity);
  }

  /** Throws `Unusable` when the log's times would need a guess. */
  read(line: string): "message" | "other" | "damaged" {
    const separator = MESSAGE.exec(line)?.[2];
    if (!separator) return OTHER_LINE.test(line) ? "other" : "damaged";
    const fields = /["' ]/.test(line)
      ? line.split(separator).map((field) => field.replace(/^[\s"']+|[\s"']+$/g, ""))
      : line.split(separator);
    const icaoHex = addressIn(fields[Field.ADDRESS]);
    const dateAt = fields[Field.DATE] ? Field.DATE : Field.LOGGED_DATE;
    // A line that was cut off could end in the middle of a number.
    const isWhole = fields.length > Field.SQUAWK + 1 ||
      fields.length === Field.CALLSIGN + 1 && fields[Field.TYPE] === "1";
    const timeUs = isWhole && icaoHex ? this.#clock.timeUsOf(fields[dateAt], fields[dateAt + 1]) : NaN;
    // Far too many fields mean that two lines have run together.
    if (!icaoHex || !isTime(timeUs) || fields.length > 2 * Field.ON_GROUND) return "damaged";
    // The test is negated so that it also holds for NaN, before the first sweep.
    if (!(Math.abs(timeUs - this.#sweptAtUs) < SWEEP_EVERY_US)) this.#sweep(timeUs);
    const heard = this.#aircraft.get(icaoHex) ?? this.#begin(icaoHex);
    this.#addIdentity(heard, timeUs, fields);
    this.#addMotion(heard, fields);
    return "message";
  }

  /** Hands on the flights that are still open. */
  end(): void {
    this.#sweep(Infinity);
  }

  #begin(icao_hex: string): Heard {
    const track = (track: Track): void => {
      if (track.heardUs.length >= LEAST_LINES) this.onTrack(track, heard.fileNumber);
      heard.fileNumber = this.fileNumber;
    };
    const builder = new TrackBuilder("basestation", { icao_hex }, { ttlUs: this.ttlUs, track });
    const heard = {
      builder,
      idents: new Votes(),
      squawks: new Votes(),
      isOnGround: false,
      fileNumber: this.fileNumber,
    };
    this.#aircraft.set(icao_hex, heard);
    return heard;
  }

  #sweep(timeUs: number): void {
    this.#sweptAtUs = timeUs;
    for (const [icaoHex, { builder }] of this.#aircraft) {
      if (Math.abs(timeUs - builder.lastUs) <= this.ttlUs) continue;
      builder.end();
      this.#aircraft.delete(icaoHex);
    }
  }

  #addIdentity({ builder, idents, squawks }: Heard, timeUs: number, fields: string[]): void {
    const ident = fields[Field.CALLSIGN] ? callsignIn(fields[Field.CALLSIGN]) : undefined;
    const isConfirmed = ident !== undefined &&
      (idents.add(ident) >= IDENT_VOTES || builder.ident === undefined && fields[Field.TYPE] === "1");
    builder.at(timeUs, isConfirmed ? ident : undefined);
    if (!fields[Field.SQUAWK]) return;
    // Some programs write the squawk as a number, without its leading zeros.
    const squawk = fields[Field.SQUAWK].padStart(4, "0");
    if (squawks.add(squawk) >= (/^7[567]00$/.test(squawk) ? EMERGENCY_VOTES : SQUAWK_VOTES)) {
      builder.squawk(squawk);
    }
  }

  #addMotion(heard: Heard, fields: string[]): void {
    const { builder } = heard;
    const [type, altitude = ""] = [fields[Field.TYPE], fields[Field.ALTITUDE]];
    const isSquitter = SQUITTER_TYPES.includes(type);
    if (isSquitter) {
      heard.isOnGround = type === SURFACE_TYPE || Math.abs(numberOf(fields[Field.ON_GROUND])) === 1;
    }
    // With --gnss, dump1090 marks a height above the ellipsoid.
    const isGnss = altitude.endsWith("H");
    const feet = altitudeFtIn(numberOf(isGnss ? altitude.slice(0, -1) : altitude));
    const [baroFt, gnssFt] = isGnss ? [NaN, feet] : [feet, NaN];
    const place = {
      latitude: numberOf(fields[Field.LATITUDE]),
      longitude: numberOf(fields[Field.LONGITUDE]),
    };
    if (isSquitter && isPlace(place.latitude, place.longitude)) {
      const mslFt = heard.isOnGround ? NaN : altitudeMslFt(place, baroFt, gnssFt, NaN);
      const source = /MLAT/i.test(fields[Field.KIND]) ? Source.MLAT : NaN;
      builder.position(
        place.latitude,
        place.longitude,
        heard.isOnGround ? ON_GROUND_FT : baroFt,
        mslFt,
        source,
      );
    } else if (!heard.isOnGround && Math.abs(numberOf(fields[Field.ON_GROUND])) !== 1) {
      builder.reading(Quantity.altitude, baroFt);
    }
    if (!isSquitter) return;
    const verticalFpm = verticalFpmIn(numberOf(fields[Field.VERTICAL_RATE].replace("H", "")));
    builder.velocity(
      speedKtIn(numberOf(fields[Field.SPEED])),
      headingDegIn(numberOf(fields[Field.TRACK])),
      verticalFpm,
    );
  }
}
