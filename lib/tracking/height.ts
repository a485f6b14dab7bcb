/** An aircraft's height above sea level, which its barometric altitude misses by 27 ft for each hPa of weather. */
import type { Coordinates } from "../protocol/frame.ts";
import { offsetOf, POSITIONS } from "../protocol/series.ts";
import { ON_GROUND_FT } from "../protocol/tracks.ts";
import { geoidFt } from "./geoid.ts";

/** Crews set 1013 above the transition altitude, which is 18,000 ft in North America and lower elsewhere. */
const TRANSITION_FT = { northAmerica: 18_000, elsewhere: 10_000 };
/** No weather moves a barometric altitude further from the true one than this, plus a share of the height. */
const WEATHER_FT = 1_800;
/** The rounding of the transmitted altitudes, plus an altimeter's own error. */
const INSTRUMENTS_FT = 75;
/** In the flare, the cushion of air under the wings lowers an altimeter by up to this. */
const GROUND_EFFECT_FT = 50;
/** Air that is 30 K off the standard moves an altimeter by this share of the height. A third of it is common. */
const TEMPERATURE_SHARE = 0.12;

/** Whether the altimeter is set to the standard pressure, which says nothing of the weather. Fields round it both ways. */
function isStandardSetting(qnhHpa: number): boolean {
  return qnhHpa > 1_012.7 && qnhHpa < 1_013.7;
}

/** Whether the altimeter's setting is one that the weather can call for. */
export function isWeatherSetting(qnhHpa: number): boolean {
  return qnhHpa >= 900 && qnhHpa <= 1_100 && !isStandardSetting(qnhHpa);
}

function transitionFt({ latitude, longitude }: Coordinates): number {
  const isNorthAmerica = latitude > 24 && longitude > -170 && longitude < -52;
  return TRANSITION_FT[isNorthAmerica ? "northAmerica" : "elsewhere"];
}

/**
 * From the GNSS height less the geoid, or else from the altimeter. When the two contradict each other, either can be
 * the wrong one. Each argument is NaN when it is unknown, and so is the result.
 */
export function altitudeMslFt(
  place: Coordinates,
  baroFt: number,
  gnssFt: number,
  qnhCorrectionFt: number,
): number {
  const altimeterFt = baroFt < transitionFt(place) ? baroFt + qnhCorrectionFt : NaN;
  if (Number.isNaN(gnssFt)) return altimeterFt;
  const heightFt = gnssFt - geoidFt(place);
  const temperatureFt = TEMPERATURE_SHARE * Math.max(0, baroFt);
  if (Math.abs(heightFt - baroFt) > WEATHER_FT + temperatureFt) return altimeterFt;
  const offFt = Math.abs(heightFt - altimeterFt);
  // Some aircraft send a height that is above sea level already, and that agrees with the altimeter as it is.
  const isAboveSeaLevel = offFt > INSTRUMENTS_FT + temperatureFt / 3 &&
    Math.abs(gnssFt - altimeterFt) < INSTRUMENTS_FT;
  if (isAboveSeaLevel) return altimeterFt;
  return offFt > INSTRUMENTS_FT + GROUND_EFFECT_FT + temperatureFt ? NaN : heightFt;
}

/** A height's correction is first confirmed some frames after a take-off, or after the aircraft has come into range. */
const CONFIRMED_WITHIN_US = 10e6;
const OUT_OF_RANGE_US = 30e6;
const ALTITUDE = offsetOf(POSITIONS, "altitude");
const ALTITUDE_MSL = offsetOf(POSITIONS, "altitude_msl");

/**
 * Gives positions without a height the correction of the next position that has one, in place, where they last no
 * longer than a confirmation takes. Such positions follow a take-off or a gap, or are a second station's first.
 */
export function fillBriefGapsInHeights(track: Float64Array): void {
  const { width } = POSITIONS;
  for (let at = 0, first = 0; at < track.length; at += width) {
    if (track[at + ALTITUDE] === ON_GROUND_FT) first = at + width;
    else if (at > 0 && track[at] - track[at - width] > OUT_OF_RANGE_US) first = at;
    const correctionFt = track[at + ALTITUDE_MSL] - track[at + ALTITUDE];
    if (Number.isNaN(correctionFt)) continue;
    for (let blank = first; blank < at && track[at] - track[first] <= CONFIRMED_WITHIN_US; blank += width) {
      if (Number.isNaN(track[blank + ALTITUDE_MSL])) {
        track[blank + ALTITUDE_MSL] = track[blank + ALTITUDE] + correctionFt;
      }
    }
    first = at + width;
  }
}
